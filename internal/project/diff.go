package project

import (
	"context"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// LocalEdits is what the user has done to an installed skill. What install
// would restore, such as a missing file or changed line ends, is not in it.
type LocalEdits struct {
	Name      string
	Installed skill.Files // as skillpm put them there
	Edited    skill.Files // Installed, with the user's changes
	Added     skill.Files
	IsLocked  bool // Installed is the locked version, and not an earlier one
}

// Diff returns the edits of those of the named skills, or of all, that have any.
func (p *Project) Diff(ctx context.Context, names []string) ([]LocalEdits, error) {
	lock, err := p.begin(needManifest)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = lock.Names()
	}
	_, outcomes, err := p.surveySkills(ctx, lock)
	if err != nil {
		return nil, err
	}
	var all []LocalEdits
	for _, name := range names {
		at := slices.IndexFunc(outcomes, func(o install.Outcome) bool { return o.Name == name })
		if at < 0 {
			return nil, p.notManaged(name)
		}
		if o := outcomes[at]; len(o.Found) == 0 || o.Status == install.Installed {
			continue
		}
		edits, err := p.localEdits(ctx, lockfile.Pin{Name: name, Entry: lock.Skills[name]})
		if err != nil {
			return nil, err
		}
		if changes, err := patch.Changes(edits.Installed, edits.Edited); err != nil {
			return nil, err
		} else if len(changes)+len(edits.Added) > 0 {
			all = append(all, edits)
		}
	}
	return all, nil
}

// localEdits compares a skill's folder with the version that was put there.
// locked has no entry if the skill has left the lock.
func (p *Project) localEdits(ctx context.Context, locked lockfile.Pin) (LocalEdits, error) {
	plan, err := p.disk.NewPlan(install.Options{Dir: p.Manifest.Dir, Survey: true})
	if err != nil {
		return LocalEdits{}, err
	}
	edits := LocalEdits{Name: locked.Name, IsLocked: true}
	installed := locked
	if earlier, ok := plan.Earlier(ctx, locked); ok {
		installed, edits.IsLocked = earlier, false
	}
	load := p.library.Load
	if installed.Source == "" {
		load = p.library.Cached // the state says what was installed, but not from where
	}
	contents, errs := load(ctx, []lockfile.Pin{installed})
	if errs[0] != nil && !edits.IsLocked {
		return edits, diag.New(diag.ContentGone, "%s was installed from an earlier lock, and the cache no longer has that version to compare with", locked.Name).
			WithHint("run `skillpm install --force`, which backs your edits up")
	} else if errs[0] != nil {
		return edits, errs[0]
	}
	edits.Installed = contents[0]
	if edits.Edited, edits.Added, err = plan.Overlay(locked.Name, edits.Installed); err != nil {
		return edits, err
	}
	edits.Added = edits.Added.Filter(func(f skill.File) bool { return !p.Manifest.Skills[locked.Name].Keep.Match(f.Path) })
	return edits, nil
}
