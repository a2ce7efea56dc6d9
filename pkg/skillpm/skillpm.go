// Package skillpm lets a Go program do what the skillpm command does: add,
// install, update, remove, verify and list a project's skills.
//
// Each method locks the project for as long as it runs, so it is safe to use
// alongside the command and from several goroutines. A method that changes the
// project changes all of it or nothing. Nothing is printed, and nothing waits
// for a terminal. Some sources need git on the PATH.
//
// To serve installed skills to an agent, use
// [github.com/skillpm/skillpm/pkg/catalog] on [Project.SkillsDir].
package skillpm

import (
	"context"
	"os"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Config says how to work on a project. The zero value is the command's default.
type Config struct {
	// Personal selects the user's personal skills, as -g does.
	Personal bool
	// Offline allows only the cache and sources on this machine.
	Offline bool
	// CacheDir replaces the shared cache's folder.
	CacheDir string
	// Warn receives problems that do not fail a method. It may be called concurrently.
	Warn func(*Error)
}

// A Project is a folder with a skills.json, or one that can get one.
type Project struct {
	dir    string
	config Config

	root, skillsDir string
}

// Open finds the project around dir and checks its manifest. If there is none,
// the first Add creates one in dir. A Project holds no open files.
func Open(ctx context.Context, dir string, config Config) (*Project, error) {
	abs, err := filepath.Abs(dir)
	if err == nil {
		_, err = os.Stat(abs)
	}
	if err != nil {
		return nil, newError(err)
	}
	p := &Project{dir: abs, config: config}
	err = p.run(ctx, ops.Peek, func(w *ops.Workspace) error {
		p.root, p.skillsDir = w.Root, w.SkillsDir()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Root returns the absolute path of the project's folder.
func (p *Project) Root() string { return p.root }

// SkillsDir returns the absolute path of the skills folder, as of Open.
func (p *Project) SkillsDir() string { return p.skillsDir }

// Options are those that every method which changes the project takes.
type Options struct {
	// DryRun reports what would change, and changes nothing.
	DryRun bool
	// Force moves the user's work to a backup instead of failing.
	Force bool
	// Accept approves skills that run commands by themselves. Without it, such a
	// change fails with the code "approval-needed", and the Result lists why.
	Accept bool
}

// AddOptions say which skills to add.
type AddOptions struct {
	Options
	// Source is written as on the command line, such as "acme/skills@^1". A path
	// is relative to the folder that was passed to Open.
	Source string
	// Skills names the skills to take. It may be empty if the source has only one.
	Skills []string
	// Plugins narrows the source to these plugins of its marketplace. If Skills
	// is empty, all of their skills are taken.
	Plugins []string
	// All takes every skill that the source offers and that can be installed.
	All bool
	// As installs the one skill under another name.
	As string
	// Agents are added to the project's agents, as with --agent.
	Agents []manifest.Agent
	// OnDemand keeps the skills out of the agents' folders and the index, as --on-demand does.
	OnDemand bool
	// NoVendor keeps the skills' files out of git, as --no-vendor does.
	NoVendor bool
}

// Add puts skills in the manifest, locks them and installs them.
func (p *Project) Add(ctx context.Context, opts AddOptions) (*Result, error) {
	if err := skill.CheckFolderName(opts.As); opts.As != "" && err != nil {
		return nil, newError(diag.New(diag.Usage, "%q cannot be a skill's name: %w", opts.As, err))
	}
	if opts.All && (len(opts.Skills) > 0 || opts.As != "") {
		return nil, newError(diag.New(diag.Usage, "All cannot be used with Skills or As"))
	}
	return p.change(ctx, opts.Options, func(w *ops.Workspace) (*ops.Result, error) {
		return ops.Add(ctx, w, ops.AddOptions{Options: ops.Options(opts.Options), Sources: []string{opts.Source}, Skills: opts.Skills, Plugins: opts.Plugins, All: opts.All, As: opts.As, Agents: opts.Agents, OnDemand: opts.OnDemand, NoVendor: opts.NoVendor})
	})
}

// InstallOptions say how to install.
type InstallOptions struct {
	Options
	// Locked fails if the lock is missing or stale, or a skill has edits. It
	// never writes the lock. Unlike the command, Install does not read the
	// variable CI, so set Locked in a CI job.
	Locked bool
}

// Install makes the skills on disk match the manifest and the lock.
func (p *Project) Install(ctx context.Context, opts InstallOptions) (*Result, error) {
	install := ops.Install
	if opts.Locked {
		install = ops.InstallLocked
	}
	return p.change(ctx, opts.Options, func(w *ops.Workspace) (*ops.Result, error) { return install(ctx, w, ops.Options(opts.Options)) })
}

// UpdateOptions say which skills to update.
type UpdateOptions struct {
	Options
	// Skills holds the names, globs or sources of the skills to update. If it is empty, all are.
	Skills []string
	// Latest also moves each range to the highest release.
	Latest bool
}

// Update moves skills to the best versions in their ranges. If some cannot
// move, the others still do, and an error comes with the Result.
func (p *Project) Update(ctx context.Context, opts UpdateOptions) (*Result, error) {
	return p.change(ctx, opts.Options, func(w *ops.Workspace) (*ops.Result, error) {
		result, _, err := ops.Update(ctx, w, ops.UpdateOptions{Options: ops.Options(opts.Options), Names: opts.Skills, Latest: opts.Latest})
		return result, err
	})
}

// Remove takes skills out of the project, along with whatever only they required.
// Each of skills is a name, a glob or a source.
func (p *Project) Remove(ctx context.Context, skills []string, opts Options) (*Result, error) {
	return p.change(ctx, opts, func(w *ops.Workspace) (*ops.Result, error) {
		return ops.Remove(ctx, w, ops.RemoveOptions{Options: ops.Options(opts), Names: skills})
	})
}

// VerifyOptions say what to verify.
type VerifyOptions struct {
	// Remote also has each source confirm its lock entries.
	Remote bool
}

// Verify returns an error unless the manifest, the lock, the files, the links
// and the index agree. The error's Details list every problem.
func (p *Project) Verify(ctx context.Context, opts VerifyOptions) error {
	return p.run(ctx, ops.Read, func(w *ops.Workspace) error {
		_, err := ops.Verify(ctx, w, opts.Remote)
		return err
	})
}

// List describes every skill in the project, in order of name.
func (p *Project) List(ctx context.Context) (skills []Skill, err error) {
	err = p.run(ctx, ops.Read, func(w *ops.Workspace) error {
		listed, _, err := ops.List(ctx, w)
		for _, s := range listed {
			skills = append(skills, Skill{s.Name, s.Version, s.Source, State(s.State), s.Tokens, s.Capabilities, s.RequiredBy, s.Load == manifest.OnDemand, string(s.License)})
		}
		return err
	})
	return skills, err
}

func (p *Project) run(ctx context.Context, access ops.Access, work func(*ops.Workspace) error) error {
	w, err := ops.Open(ctx, ops.Config{Dir: p.dir, Personal: p.config.Personal, Offline: p.config.Offline, CacheDir: p.config.CacheDir, UI: silentUI{p.config.Warn}}, access)
	if err == nil {
		defer w.Close()
		err = work(w)
	}
	if err != nil {
		return newError(err)
	}
	return nil
}

func (p *Project) change(ctx context.Context, opts Options, work func(*ops.Workspace) (*ops.Result, error)) (result *Result, err error) {
	access := ops.Write
	if opts.DryRun {
		access = ops.Read
	}
	err = p.run(ctx, access, func(w *ops.Workspace) error {
		r, err := work(w)
		if r != nil {
			result = newResult(r)
		}
		return err
	})
	return result, err
}

// A silentUI passes warnings on, and never asks or advises.
type silentUI struct{ warn func(*Error) }

func (u silentUI) Warn(err error) {
	if u.warn != nil {
		u.warn(newError(diag.AsWarning(err)))
	}
}

func (silentUI) Fetching(string) func() { return func() {} }
func (silentUI) Received(int)           {}
func (silentUI) Pause()                 {}
func (silentUI) Resume()                {}
func (silentUI) Waiting()               {}
func (silentUI) Notef(string, ...any)   {}
func (silentUI) Hintf(string, ...any)   {}
func (silentUI) Prompter() ops.Prompter { return nil }
