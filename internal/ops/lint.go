package ops

import (
	"context"

	"github.com/skillpm/skillpm/internal/linter"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/skill"
)

// LintProject returns what the linter needs to know of the project.
func LintProject(ctx context.Context, w *Workspace) (linter.Project, error) {
	lock, err := w.Lock(ctx)
	if err != nil {
		return linter.Project{}, err
	}
	return linter.Project{
		Root: w.Root, SkillsDir: w.SkillsDir(), HasManifest: w.HasManifest(), Manifest: w.Manifest, Lock: lock,
		Config: func(name string) lint.Config { return project.LintConfig(w.Manifest, name) },
		HasEdits: func(name string, files skill.Files) (bool, error) {
			tree, err := w.skillsStatus(ctx, []string{name})
			if err != nil {
				return false, err
			}
			return tree.HasEdits(name, files)
		},
	}, nil
}
