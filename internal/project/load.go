package project

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

func (p *Project) readManifest() (err error) {
	if p.manifestFile, err = p.readOptional(manifest.FileName); err != nil {
		return err
	}
	p.Manifest = manifest.New()
	if p.HasManifest() {
		if p.Manifest, err = manifest.Parse(p.manifestFile); err == nil {
			err = checkRules(p.Manifest)
		}
	}
	if err != nil {
		return diag.New(diag.InvalidManifest, "%s: %w", p.disk.Show(manifest.FileName), err).WithHint("mend the file, then run the command again")
	}
	p.manifestText = p.Manifest.Bytes()
	return nil
}

// Lock returns the lock, which is empty if there is no file. One that is
// unreadable, or has a merge conflict, is an error.
func (p *Project) Lock() (*lockfile.Lock, error) {
	if p.locks == nil && p.lockErr == nil {
		p.lockErr = p.readLock()
	}
	if p.lockErr != nil {
		return nil, p.lockErr
	}
	return p.locks[0], nil
}

func (p *Project) readLock() (err error) {
	if p.lockFile, err = p.readOptional(lockfile.FileName); err != nil {
		return err
	}
	if p.lockFile == nil {
		p.locks = []*lockfile.Lock{lockfile.New()}
		return nil
	}
	p.locks, err = loadLock(context.Background(), p.Root, p.lockFile)
	if err == nil {
		return nil
	}
	broken := diag.New(diag.InvalidLock, "%s: %w", p.disk.Show(lockfile.FileName), err)
	if p.locks != nil {
		return broken.WithHint("`skillpm install` or `skillpm lock` repairs it from both sides")
	}
	if _, ok := errors.AsType[*lockfile.VersionError](err); ok {
		return broken.WithHint("upgrade skillpm")
	}
	if errors.Is(err, errGitFailed) {
		return broken.WithHint("fix what git reports, then run the command again")
	}
	return broken.WithHint("restore it from git: find its last good version with `git log -p -- %[1]s`, and run `git checkout COMMIT -- %[1]s`; "+
		"after a merge, copy in the other branch's entries whole to keep their pins too", diag.Quote(p.disk.Show(lockfile.FileName)))
}

// A demand is what a verb needs of the project before it starts.
type demand int

const (
	mayCreate    demand = iota // no manifest is fine
	mayRepair                  // a manifest, and a lock that may have a merge conflict
	needManifest               // a manifest, and a lock that can be read
)

// begin loads the lock, and returns it as this branch has it.
func (p *Project) begin(d demand) (*lockfile.Lock, error) {
	if _, err := p.Lock(); err != nil && (p.locks == nil || d != mayRepair) {
		return nil, err
	}
	lock := p.locks[0]
	// Import must get past this check. Add and init meet it in nextLock.
	if err := p.checkOverwritten(p.Manifest); err != nil && d != mayCreate {
		return nil, err
	}
	missing := diag.New(diag.NoProject, "there is no %s in %s or above it", manifest.FileName, p.Root)
	switch {
	case p.HasManifest(), d == mayCreate && len(lock.Skills) == 0:
		return lock, nil
	case len(lock.Skills) > 0:
		return nil, missing.WithHint("%s lists skills, so restore the manifest from git, or write one that names them; their pins are kept", lockfile.FileName)
	case len(lock.Foreign) > 0:
		return nil, missing.WithHint("the lock here is from `npx skills`; move over with `skillpm import`")
	}
	return nil, missing.WithHint("start one with `skillpm add SOURCE` or `skillpm init`")
}

// checkOverwritten fails if the lock has an entry from `npx skills` where m
// needs one of ours. That tool replaces the entry of any skill that it installs.
func (p *Project) checkOverwritten(m *manifest.Manifest) error {
	names := slices.DeleteFunc(m.Names(), func(name string) bool { return p.locks[0].Foreign[name] == nil || len(p.before(name)) > 0 })
	if len(names) == 0 {
		return nil
	}
	err := diag.New(diag.Occupied, "the lock has entries from `npx skills` in place of the pins of these skills in %s: %s", manifest.FileName, diag.Abridge(names, 8))
	err.Skills = names
	return err.WithHint("if `npx skills` overwrote them, restore the lock from git with `git checkout HEAD -- %s` and run `skillpm install`; "+
		"to keep what it installed instead, run `skillpm import`", diag.Quote(p.disk.Show(lockfile.FileName)))
}

// currentLock returns the lock, for a verb that needs it to fit the manifest.
func (p *Project) currentLock(ctx context.Context) (*lockfile.Lock, []lockfile.Reason, error) {
	lock, err := p.begin(needManifest)
	if err != nil {
		return nil, nil, err
	}
	const hint = "run `skillpm install`, or `skillpm lock`, and commit the lock"
	reasons := p.library.Stale(ctx, p.Manifest, lock)
	if p.lockFile == nil {
		return lock, reasons, diag.New(diag.StaleLock, "%s is missing", lockfile.FileName).WithHint(hint)
	}
	if len(reasons) == 0 {
		return lock, nil, nil
	}
	stale := diag.New(diag.StaleLock, "%s is stale", lockfile.FileName).WithHint(hint)
	for _, r := range reasons {
		stale.Details = append(stale.Details, r.String())
	}
	return lock, reasons, stale
}

func (p *Project) reportForeign(lock *lockfile.Lock) {
	if names := slices.Sorted(maps.Keys(lock.Foreign)); len(names) > 0 {
		p.ui().Warn(diag.New(diag.Failed, "the lock has entries from `npx skills`, which are kept but not installed: %s", diag.Abridge(names, 8)).
			WithHint("move them over with `skillpm import`"))
	}
}

// pinsOf returns the named entries of lock, or all if no name is given.
func (p *Project) pinsOf(lock *lockfile.Lock, names []string) ([]lockfile.Pin, error) {
	if len(names) == 0 {
		names = lock.Names()
	}
	var pins []lockfile.Pin
	for _, name := range distinct(names) {
		e, ok := lock.Skills[name]
		if !ok {
			return nil, p.notManaged(name)
		}
		pins = append(pins, lockfile.Pin{Name: name, Entry: e})
	}
	return pins, nil
}
