package project

import (
	"cmp"
	"context"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// A Standing says what sets a skill apart from upstream.
type Standing string

// The standings.
const (
	Behind        Standing = "outdated"
	TagMoved      Standing = "tag-moved"
	Vanished      Standing = "vanished"
	Withdrawn     Standing = "withdrawn" // its release or branch is gone upstream
	Mismatch      Standing = "mismatch"  // its lock entry is not what its commit has
	FolderChanged Standing = "folder-changed"
	HeldBack      Standing = "held-back"
	Unchecked     Standing = "unchecked"
)

// LocalVersion stands for the version of a local folder, which has none.
const LocalVersion = "local"

// A Lag is a skill that is not known to be current.
type Lag struct {
	Name     string   `json:"name"`
	Current  string   `json:"current"`
	Wanted   string   `json:"wanted"` // what update would take
	Latest   string   `json:"latest"` // the highest release, for a skill that follows releases
	Standing Standing `json:"status"`
}

// Outdated compares the named skills, or all, with upstream. If some could not
// be checked, or have a false lock entry, an error comes with the rest.
func (p *Project) Outdated(ctx context.Context, names []string) ([]Lag, error) {
	u, err := p.newUpgrade(names)
	if err != nil {
		return nil, err
	}
	u.resolver.WantsLatest = true
	stale := p.library.Stale(ctx, p.Manifest, u.lock)
	u.audit(ctx, stale, pin.Quick)
	chosen, err := u.resolver.Choose(ctx, p.Manifest)
	for err != nil && ctx.Err() == nil && u.freeze(err) {
		chosen, err = u.resolver.Choose(ctx, p.Manifest)
	}
	if err != nil {
		return nil, err
	}
	var lags []Lag
	for _, r := range stale {
		if r.Cause == lockfile.FolderChanged && u.resolver.Policy[r.Name] != pin.Hold {
			lags = append(lags, Lag{r.Name, LocalVersion, LocalVersion, LocalVersion, FolderChanged})
		}
	}
	stays := u.explainStays(ctx, chosen)
	for _, old := range u.pins {
		if fault := u.faults[old.Name]; fault.IsFalse() && !u.isStuck(old.Name) {
			u.stuck = append(u.stuck, Skipped{old.Name, fault.About(old.Name)})
		}
		if wanted, ok := chosen[old.Name]; ok && !old.IsFolder() {
			if lag := u.lag(ctx, old, wanted); lag.Standing != "" {
				lags = append(lags, lag)
			}
		}
	}
	for _, stay := range stays {
		if now := u.lock.Skills[stay.Name].Version; !slices.ContainsFunc(lags, func(l Lag) bool { return l.Name == stay.Name }) {
			lags = append(lags, Lag{stay.Name, now, now, now, HeldBack})
		}
	}
	slices.SortFunc(lags, func(a, b Lag) int { return cmp.Compare(a.Name, b.Name) })
	return lags, u.failure()
}

func (u *upgrade) lag(ctx context.Context, old lockfile.Pin, wanted lockfile.Entry) Lag {
	lag := Lag{Name: old.Name, Current: old.Version, Wanted: wanted.Version, Latest: wanted.Version}
	followsBranch := old.Requested != nil && old.Requested.Version == "" && (old.Requested.Ref == "" || old.Requested.Ref != old.Tag)
	if old.Tag != "" && !followsBranch {
		latest, ok, err := u.resolver.Latest(ctx, old)
		if err != nil {
			u.freeze(diag.About(old.Name, err))
		} else if ok {
			lag.Latest = latest.Version.String()
		}
	}
	switch fault := u.faults[old.Name]; {
	case fault.IsFalse():
		lag.Standing = Mismatch
	case u.isStuck(old.Name):
		lag.Wanted, lag.Latest, lag.Standing = "", "", Unchecked
	case fault.Kind == pin.TagMoved, old.Tag != "" && old.Tag == wanted.Tag && old.Commit != wanted.Commit:
		lag.Standing = TagMoved
	case diag.CodeOf(u.resolver.Vanished(old.Name)) == diag.SkillNotFound:
		lag.Standing = Vanished
	case fault.Kind == pin.Withdrawn, u.resolver.Vanished(old.Name) != nil:
		lag.Standing = Withdrawn
	case wanted.Commit != old.Commit || cmp.Or(lag.Latest, lag.Current) != lag.Current:
		lag.Standing = Behind
	}
	return lag
}
