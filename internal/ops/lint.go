package ops

import (
	"cmp"
	"context"

	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/linter"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/lint"
)

// LintProject returns what the linter needs to know of the project.
func LintProject(ctx context.Context, w *Workspace) (linter.Project, error) {
	lock, err := w.Lock(ctx)
	if err != nil {
		return linter.Project{}, err
	}
	return linter.Project{
		Root: w.Root, SkillsDir: w.SkillsDir(), HasManifest: w.HasManifest(), Manifest: w.Manifest, Lock: lock,
		Config:    func(name string) lint.Config { return project.LintConfig(w.Manifest, name) },
		Installed: func(names []string) (*install.Tree, error) { return w.skillsStatus(ctx, names) },
	}, nil
}

// LintRemote checks skills at their sources, under the project's settings.
func LintRemote(ctx context.Context, w *Workspace, sources []string, spec bool) ([]linter.Skill, error) {
	browsers, err := w.browse(ctx, resolve.New(w.fetcher), sources)
	if err != nil {
		return nil, err
	}
	config := project.LintConfig(w.Manifest, "")
	config.Spec = spec
	skills, errs := make([]linter.Skill, len(sources)), make([]error, len(sources))
	parallel.Wait(len(sources), len(sources), func(i int) {
		var read resolve.Reading
		if read, errs[i] = w.readOne(ctx, browsers[i]); errs[i] == nil {
			skills[i], errs[i] = linter.Remote(read.Folder, read.Files, config)
		}
	})
	return skills, cmp.Or(errs...)
}
