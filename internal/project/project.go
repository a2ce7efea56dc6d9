// Package project is what each of skillpm's verbs means. Every verb that
// changes anything takes one path: lock the project, load it, resolve, fetch,
// verify, plan, ask, and commit.
package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/cache"
	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/text/suggest"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A UI is the user, as far as a verb deals with them on its way.
type UI interface {
	git.Progress
	Warn(err error)
	Waiting() // for another command to finish with the project

	// Notes and hints are for after the verb's result.
	Notef(format string, args ...any)
	Hintf(format string, args ...any)

	// Interactive reports whether the user can be asked. If not, neither of
	// the following is called.
	Interactive() bool
	Approve(ctx context.Context, concerns []string) (bool, error)
	Choose(ctx context.Context, skills []source.Skill) ([]source.Skill, error)
}

// Access says what the caller means to do with a project.
type Access int

// The kinds of access.
const (
	Peek  Access = iota // read files as they are, taking no OS lock
	Read                // see no other command half done
	Write               // change it
)

// Options say where a project is, and how to work on it.
type Options struct {
	Dir     string // where to start looking; absolute
	Global  bool   // the user's personal skills instead
	Offline bool
	Force   bool // a patch gives way where it conflicts with a new version
	UI      UI
}

// A Project is a folder with a manifest, or one that could have one.
type Project struct {
	Root     string             // absolute, with no symlink in it
	Manifest *manifest.Manifest // the defaults, if there is no file

	opts         Options
	home         string // the name of the folder that holds the agents' folders
	disk         *install.Disk
	unlock       func()
	library      *pin.Library
	manifestFile []byte // as read; nil if there is none
	manifestText []byte // as parsed, before any edit

	lockFile []byte           // as read; nil if there is none
	locks    []*lockfile.Lock // the lock, or both sides of a conflicted one
	lockErr  error
	patches  map[string]fileEdit // by file
	reviewed map[*pin.Built][]lint.Finding
}

// Open finds and reads the project. The caller closes it.
func Open(ctx context.Context, opts Options, access Access) (_ *Project, err error) {
	p := &Project{opts: opts, home: ".", unlock: func() {}, patches: map[string]fileEdit{}, reviewed: map[*pin.Built][]lint.Finding{}}
	if err := p.openDisk(); err != nil {
		return nil, err
	}
	store := cache.New()
	p.library = &pin.Library{
		Root: p.Root, Cache: store, ReadPatch: p.readPatch, HasModes: p.disk.HasModes, Warn: opts.UI.Warn, TakeUpstream: opts.Force,
		Git: &git.Client{Scratch: store.Scratch, Offline: opts.Offline, Interactive: opts.UI.Interactive(), Progress: opts.UI},
	}
	defer func() {
		if err != nil {
			p.Close()
		}
	}()
	if access != Peek {
		unlock, err := p.disk.Lock(ctx, access == Write, opts.UI.Waiting)
		if err != nil {
			return nil, fmt.Errorf("cannot lock the project: %w", err)
		}
		p.unlock = unlock
	}
	if access == Write {
		if note, err := p.disk.Recover(); err != nil {
			return nil, err
		} else if note != "" {
			opts.UI.Warn(errors.New(note))
		}
	}
	if err := p.readManifest(); err != nil {
		return nil, err
	}
	p.library.SkillsDir = p.SkillsDir()
	return p, nil
}

// Close releases the project, and all content that its verbs returned.
func (p *Project) Close() {
	p.unlock()
	_ = errors.Join(p.library.Git.Close(), p.library.Cache.Close(), p.disk.Close())
}

// HasManifest reports whether there is a skills.json.
func (p *Project) HasManifest() bool { return p.manifestFile != nil }

// SkillsDir returns the absolute path of the skills folder.
func (p *Project) SkillsDir() string { return filepath.Join(p.Root, p.Manifest.Dir) }

// Disabled lists the skills that the manifest hides from agents.
func (p *Project) Disabled() []string {
	return slices.DeleteFunc(p.Manifest.Names(), func(name string) bool { return !p.Manifest.Skills[name].Disabled })
}

// readOptional returns nil for a file that is not there.
func (p *Project) readOptional(name string) ([]byte, error) {
	data, err := p.disk.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (p *Project) ui() UI { return p.opts.UI }

func (p *Project) warnf(format string, args ...any) { p.ui().Warn(fmt.Errorf(format, args...)) }

// isOwn reports whether there is a skill of that name that the lock lacks.
func (p *Project) isOwn(name string) bool {
	_, err := os.Stat(filepath.Join(p.SkillsDir(), name, skill.FileName))
	return err == nil && len(p.before(name)) == 0
}

// notManaged returns the error for a name that the lock lacks.
func (p *Project) notManaged(name string) *diag.Error {
	lock := p.locks[0]
	err := diag.New(diag.SkillNotFound, "%s is not an installed skill", name)
	if _, foreign := lock.Foreign[name]; foreign {
		return diag.New(diag.SkillNotFound, "%s was installed by `npx skills`, not by skillpm", name).WithHint("move it over with `skillpm import`")
	}
	if _, wanted := p.Manifest.Skills[name]; wanted {
		return err.WithHint("it is in %s but not in the lock; run `skillpm install`", manifest.FileName)
	}
	if p.isOwn(name) {
		return diag.New(diag.SkillNotFound, "%s is your own skill, which skillpm never changes", name).WithHint("edit or delete its folder yourself")
	}
	if near, ok := suggest.Closest(name, lock.Names()); ok {
		return err.WithHint("did you mean %s?", near)
	}
	return err.WithHint("see what is installed with `skillpm list`")
}
