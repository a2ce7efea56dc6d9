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

// Lint is a [linter.Opener] for this project.
func (w *Workspace) Lint(ctx context.Context, use func(linter.Project) error) error {
	lock, err := w.Lock(ctx)
	if err != nil {
		return err
	}
	return use(linter.Project{
		Root: w.Root, SkillsDir: w.SkillsDir(), HasManifest: w.HasManifest(), Manifest: w.Manifest, Lock: lock,
		Config:    func(name string) lint.Config { return project.LintConfig(w.Manifest, name) },
		Installed: func(names []string) (*install.Tree, error) { return w.skillsStatus(ctx, names) },
	})
}

// Lint lints every project, and the skills outside them.
func (m *Monorepo) Lint(ctx context.Context, opts linter.Options) ([]linter.Skill, []linter.Failure, error) {
	return linter.RunAll(ctx, m.Top, func(root string, use func(linter.Project) error) error {
		w, err := m.Open(ctx, root, Peek)
		if err != nil {
			return err
		}
		defer w.Close()
		return w.Lint(ctx, use)
	}, opts)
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
		skills[i], errs[i] = w.lintOne(ctx, browsers[i], config)
	})
	return skills, cmp.Or(errs...)
}

func (w *Workspace) lintOne(ctx context.Context, b *resolve.Browser, config lint.Config) (linter.Skill, error) {
	s, err := w.chooseOne(ctx, b)
	if err != nil {
		return linter.Skill{}, err
	}
	read, err := b.Read(ctx, s)
	if err != nil {
		return linter.Skill{}, err
	}
	return linter.Remote(read.Folder, read.Files, config)
}
