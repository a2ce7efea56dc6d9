package project

import (
	"context"
	"slices"

	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An Update is one skill whose lock entry changes.
type Update struct {
	Name     string
	Old, New *lockfile.Entry // nil for a dependency that comes, or goes

	// Before is nil if the old files can no longer be had.
	Before, After skill.Files
	Changes       []patch.Change
}

// Gained lists the capabilities that the new version has and the old lacks.
func (u Update) Gained() []skill.Capability {
	if u.New == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(u.New.Capabilities), func(c skill.Capability) bool {
		return u.Old != nil && slices.Contains(u.Old.Capabilities, c)
	})
}

// updates lists how resolved differs from the lock.
func (u *upgrade) updates(ctx context.Context, resolved *pin.Result) ([]Update, error) {
	names := slices.Concat(u.lock.Names(), (&lockfile.Lock{Skills: resolved.Skills}).Names())
	var updates []Update
	var replaced []lockfile.Pin
	for _, name := range distinct(names) {
		update := Update{Name: name}
		if old, ok := u.lock.Skills[name]; ok {
			update.Old = &old
		}
		if now, ok := resolved.Skills[name]; ok {
			built := resolved.Built[name]
			update.New = &now
			if built == nil || update.Old != nil && update.Old.Equal(now) {
				continue
			}
			update.After = built.Files
		}
		updates = append(updates, update)
		if update.Old != nil {
			replaced = append(replaced, lockfile.Pin{Name: name, Entry: *update.Old})
		}
	}
	u.library.Load(ctx, replaced) // all at once, for contentOf to find
	for i := range updates {
		update, known := &updates[i], true
		if update.Old != nil {
			update.Before, known = u.contentOf(ctx, lockfile.Pin{Name: update.Name, Entry: *update.Old})
		}
		if known {
			var err error
			if update.Changes, err = patch.Changes(update.Before, update.After); err != nil {
				return nil, err
			}
		}
	}
	return updates, nil
}

// An UpdateResult is what Update did. Behind lists the skills that are not at
// upstream's best version; if a fault kept any there, an error comes with it.
type UpdateResult struct {
	*Report
	Updates []Update
	Behind  []Skipped
}

// Update moves the named skills, or all, to the best versions in their ranges.
// With latest, it moves the ranges too.
func (p *Project) Update(ctx context.Context, names []string, latest bool, opts ChangeOptions) (*UpdateResult, error) {
	u, err := p.newUpgrade(names)
	if err != nil {
		return nil, err
	}
	resolved, err := u.resolve(ctx, latest)
	if err != nil {
		return nil, err
	}
	result := &UpdateResult{}
	if result.Updates, err = u.updates(ctx, resolved); err != nil {
		return nil, err
	}
	if result.Report, err = p.apply(ctx, change{ChangeOptions: opts, resolved: resolved}); err != nil {
		return nil, err
	}
	stays := u.explainStays(ctx, resolved.Skills)
	result.Behind = slices.Concat(u.stuck, stays)
	return result, u.failure()
}

// Preview returns what Update would bring, with the files.
func (p *Project) Preview(ctx context.Context, names []string, latest bool) ([]Update, error) {
	u, err := p.newUpgrade(names)
	if err != nil {
		return nil, err
	}
	p.library.TakeUpstream = true // the text is worth reading most where a patch conflicts
	resolved, err := u.resolve(ctx, latest)
	if err != nil {
		return nil, err
	}
	updates, err := u.updates(ctx, resolved)
	if err != nil {
		return nil, err
	}
	u.explainStays(ctx, resolved.Skills)
	return updates, u.failure()
}
