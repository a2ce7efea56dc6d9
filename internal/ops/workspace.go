// Package ops implements skillpm's commands, one file for each. It prints
// nothing itself: results are returned, and warnings go to the [UI].
//
// Every command that changes skills describes the change as a request, and
// passes it to apply.
package ops

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fetch"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/policy"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/internal/rules"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/text/suggest"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A UI is how a command talks to the user while it runs.
type UI interface {
	git.Progress
	Warn(err error)
	// Waiting says that another command has the project locked.
	Waiting()
	// Notef and Hintf give advice, to be shown after the command's result.
	Notef(format string, args ...any)
	Hintf(format string, args ...any)
	// Prompter returns nil if the user cannot be asked.
	Prompter() Prompter
}

// A Prompter asks the user questions.
type Prompter interface {
	Approve(ctx context.Context, approvals []policy.Approval) (bool, error)
	Choose(ctx context.Context, skills []source.Skill, describe Describer) ([]source.Skill, error)
}

// Access says what the caller will do with a project.
type Access int

// The kinds of access.
const (
	Peek  Access = iota // read without waiting for other commands
	Read                // read, and see no other command half done
	Write               // change it
	Gate                // change it, but leave an interrupted command as it is
)

// Config says where a project is, and how to work on it.
type Config struct {
	Dir      string // where to start looking; absolute
	Here     bool   // Dir is the project, even if a folder above it has a manifest
	Personal bool   // use the user's personal skills instead
	Optional bool   // see [project.Project.Optional]
	Offline  bool
	CacheDir string // "" for the default
	UI       UI
}

// A Workspace is a project that is open for one command.
type Workspace struct {
	*project.Project
	ui       UI
	dir      string // where the user is
	fetcher  *fetch.Fetcher
	git      *git.Client
	unlock   func()
	pool     *pool
	ownsPool bool // or else a Monorepo does

	lock    project.Lock // set by loadLock
	lockErr error
	rules   rules.Rules
	patches map[string]record // changes that the command will make, by file
}

// Open finds the project and reads its manifest. With Write access, it first
// recovers from an interrupted command. The caller closes it.
func Open(ctx context.Context, config Config, access Access) (*Workspace, error) {
	own := newPool(config)
	w, err := open(ctx, config, access, own)
	if err != nil {
		own.close()
		return nil, err
	}
	w.ownsPool = true
	return w, nil
}

func open(ctx context.Context, config Config, access Access, shared *pool) (_ *Workspace, err error) {
	w := &Workspace{ui: config.UI, dir: config.Dir, git: shared.git, pool: shared, unlock: func() {}, patches: map[string]record{}}
	switch {
	case config.Personal:
		w.Project, err = project.FindPersonal()
	case config.Here:
		w.Project, err = project.At(config.Dir)
	default:
		w.Project, err = project.Find(config.Dir)
	}
	if err != nil {
		return nil, err
	}
	w.Optional = config.Optional
	w.fetcher = &fetch.Fetcher{Cache: shared.cache, ReadPatch: w.readPatch, HasModes: func() bool { return w.FS.HasModes() }, Warn: w.ui.Warn}
	if err := w.start(ctx, access); err != nil {
		w.Close()
		return nil, err
	}
	sources := newOpener(shared, w.Root, w.SkillsDir())
	w.fetcher.SkillsDir, w.fetcher.Sources, w.fetcher.Identify = w.SkillsDir(), sources.open, sources.identify
	return w, nil
}

func (w *Workspace) start(ctx context.Context, access Access) error {
	if access != Peek {
		unlock, err := w.acquire(ctx, w.FS, access)
		if err != nil {
			return err
		}
		w.unlock = unlock
	}
	if err := w.ReadManifest(); err != nil {
		return err
	}
	w.usePolicy()
	return nil
}

// acquire locks root. With Write access, it also recovers from an interrupted command.
func (w *Workspace) acquire(ctx context.Context, root *fstxn.Root, access Access) (unlock func(), err error) {
	if unlock, err = root.Lock(ctx, access >= Write, w.ui.Waiting); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", root.Dir(), err)
	}
	if access != Write {
		return unlock, nil
	}
	if outcome, err := root.Recover(); err != nil {
		unlock()
		return nil, err
	} else if outcome != "" {
		w.ui.Warn(diag.New(diag.Interrupted, "%s", outcome))
	}
	return unlock, nil
}

// Close releases the project. Files that a command returned can no longer be read.
func (w *Workspace) Close() {
	w.unlock()
	if _ = w.FS.Close(); w.ownsPool {
		w.pool.close()
	}
}

// Lock returns the lock, which is empty if there is no file. An unreadable
// lock is an error, and so is one with a merge conflict.
func (w *Workspace) Lock(ctx context.Context) (*lockfile.Lock, error) {
	if w.lock.Lock == nil && w.lockErr == nil {
		w.lock, w.lockErr = w.ReadLock(ctx, w.fetcher.Cache)
	}
	return w.lock.Lock, w.lockErr
}

// A loadMode says what a command needs of the project before it starts.
type loadMode int

const (
	needManifest loadMode = iota // a manifest, and a readable lock
	asLocked                     // the same, and a preset that the lock lacks is not fetched
	mayRepair                    // a manifest; the lock may have a merge conflict
	mayCreate                    // a readable lock; there may be no manifest yet
)

// loadLock sets w.lock, and fails unless the project is as mode requires.
func (w *Workspace) loadLock(ctx context.Context, mode loadMode) error {
	if _, err := w.Lock(ctx); err != nil && (mode != mayRepair || !w.lock.IsConflicted()) {
		return err
	}
	// import must get past this check. add and init meet it in nextLock.
	if err := w.checkNotOverwritten(); err != nil && mode != mayCreate {
		return err
	}
	missing := diag.New(diag.NoProject, "there is no %s in %s or above it", manifest.FileName, w.Root)
	if w.Personal {
		missing = diag.New(diag.NoProject, "you have no personal skills: there is no %s in %s", manifest.FileName, w.Root)
	}
	switch {
	case w.HasManifest() && mode != asLocked:
		return w.lockPresets(ctx)
	case w.HasManifest(), mode == mayCreate && len(w.lock.Skills) == 0:
		return nil
	case len(w.lock.Skills) > 0:
		return missing.WithHint("%s lists skills, so restore the manifest from git, or write one that names them; their pins are kept", lockfile.FileName)
	case len(w.lock.Foreign) > 0:
		return missing.WithHint("the lock here is from `npx skills`; move over with `skillpm import`")
	}
	return missing.WithHint("start one with `skillpm add SOURCE` or `skillpm init`")
}

// pins returns the lock's entries of those names, or all if there are none.
func (w *Workspace) pins(names []string) ([]lockfile.Pin, error) {
	if len(names) == 0 {
		names = w.lock.Names()
	}
	var pins []lockfile.Pin
	for _, name := range distinct(names) {
		e, ok := w.lock.Skills[name]
		if !ok {
			return nil, w.errNotManaged(name)
		}
		pins = append(pins, lockfile.Pin{Name: name, Entry: e})
	}
	return pins, nil
}

// allPins returns every entry of the lock, in order.
func (w *Workspace) allPins() []lockfile.Pin {
	pins, _ := w.pins(nil) // only a name that the lock lacks is an error
	return pins
}

// abs resolves a path that the user typed.
func (w *Workspace) abs(typed string) string {
	if filepath.IsAbs(typed) {
		return typed
	}
	return filepath.Join(w.dir, typed)
}

// isOwn reports whether the skills folder has a skill of that name that the lock lacks.
func (w *Workspace) isOwn(name string) bool {
	_, err := os.Stat(filepath.Join(w.SkillsDir(), name, skill.FileName))
	return err == nil && len(w.lock.Entries(name)) == 0
}

// errNotManaged returns the error for a name that the lock lacks.
func (w *Workspace) errNotManaged(name string) *diag.Error {
	err := diag.New(diag.SkillNotFound, "%s is not an installed skill", name)
	if w.lock.Foreign[name] != nil {
		return diag.New(diag.SkillNotFound, "%s was installed by `npx skills`, not by skillpm", name).WithHint("move it over with `skillpm import`")
	}
	if _, ok := w.Manifest.Skills[name]; ok {
		return err.WithHint("it is in %s but not in the lock; run `skillpm install`", manifest.FileName)
	}
	if w.isOwn(name) {
		return diag.New(diag.SkillNotFound, "%s is your own skill, which skillpm never changes", name).WithHint("edit or delete its folder yourself")
	}
	if near, ok := suggest.Closest(name, w.lock.Names()); ok {
		return err.WithHint("did you mean %s?", near)
	}
	return err.WithHint("see what is installed with `skillpm list`")
}

// manifestEntry returns a locked skill's entry in the manifest, for a command
// that has to record something there.
func (w *Workspace) manifestEntry(pin lockfile.Pin, command string) (manifest.Entry, error) {
	if e, ok := w.Manifest.Skills[pin.Name]; ok {
		return e, nil
	}
	parents := strings.Join(w.lock.Parents()[pin.Name], ", ")
	return manifest.Entry{}, diag.New(diag.Conflict, "cannot %s %s: it is here only as a dependency of %s", command, pin.Name, parents).
		WithHint("give it an entry of its own first, with `skillpm add %s`", diag.Quote(pin.AsSource().String()))
}

func errInterrupted() error {
	return diag.New(diag.Interrupted, "an earlier command was interrupted, and the project is half changed").
		WithHint("run `skillpm install` to finish or undo it")
}

// distinct returns names in order, each once.
func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
