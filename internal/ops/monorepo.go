package ops

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/skillpm/skillpm/internal/cache"
	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A pool holds the connections, ref listings and downloads of one command.
type pool struct {
	git     *git.Client
	cache   *cache.Cache
	sources *sourceSet // those that are not local paths
}

func newPool(config Config) *pool {
	store, ui := cache.New(), config.UI
	store.Dir = cmp.Or(config.CacheDir, store.Dir)
	client := &git.Client{Scratch: store.Scratch, Offline: config.Offline, Interactive: ui.Prompter() != nil, Progress: ui, Warn: ui.Warn}
	return &pool{client, store, newSourceSet()}
}

func (p *pool) close() { _ = errors.Join(p.git.Close(), p.cache.Close()) }

// A Monorepo is the projects at or below a folder, open for one command. They
// share a pool, so nothing is asked of a source twice.
type Monorepo struct {
	Top    string   // the folder
	Roots  []string // of the projects; one comes before those inside it
	config Config
	pool   *pool
}

// OpenMonorepo finds the projects at or below config.Dir. If there are none, it
// takes the project around that folder. Finding none at all is an error. The
// caller closes the result.
func OpenMonorepo(ctx context.Context, config Config) (*Monorepo, error) {
	top := paths.Real(config.Dir)
	roots, err := project.Discover(ctx, top)
	if err != nil {
		return nil, err
	}
	if len(roots) == 0 {
		top = paths.Real(project.RootAround(config.Dir))
		roots = project.Among(top, []string{top})
	}
	if len(roots) == 0 {
		return nil, diag.New(diag.NoProject, "there is no %s of skillpm's in %s, below it or above it", manifest.FileName, config.Dir).
			WithHint("start one with `skillpm add SOURCE` or `skillpm init`")
	}
	return &Monorepo{top, roots, config, newPool(config)}, nil
}

// Open opens the project at root. The caller closes it before it opens another,
// because the git client serves one project at a time.
func (m *Monorepo) Open(ctx context.Context, root string, access Access) (*Workspace, error) {
	config := m.config
	config.Dir, config.Here = root, true
	return open(ctx, config, access, m.pool)
}

// Close releases the connections and the downloads.
func (m *Monorepo) Close() { m.pool.close() }

// Matching returns those of a command's arguments that select a skill or a
// preset of this project. If the lock is unreadable it returns them all, so that
// the command reports that.
func (w *Workspace) Matching(ctx context.Context, args []string) []string {
	if _, err := w.Lock(ctx); err != nil {
		return args
	}
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		if presets, _ := w.selectPresets([]string{arg}); len(presets) > 0 {
			return false
		}
		selector, _, _ := w.cutRange(arg)
		names, err := w.selectSkills([]string{selector}, w.lock.Names())
		if err != nil {
			return diag.CodeOf(err) == diag.SkillNotFound
		}
		_, isWanted := w.Manifest.Skills[names[0]]
		return !isWanted && len(w.lock.Entries(names[0])) == 0
	})
}
