package project

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// explainStays warns of each skill that stays behind upstream for a reason
// that is no failure, and returns them. A pin that stays although it is false,
// or could not be checked, is a failure and joins those that are stuck.
func (u *upgrade) explainStays(ctx context.Context, chosen map[string]lockfile.Entry) []Skipped {
	var stays []Skipped
	for _, old := range u.pins {
		now, kept := chosen[old.Name]
		if !kept || u.resolver.Policy[old.Name] != pin.Move {
			continue
		}
		var why error
		if err := u.resolver.Vanished(old.Name); err != nil {
			why = vanished(old.Name, now, err)
		} else if fault := u.faults[old.Name]; (fault.Kind == pin.Unchecked || fault.IsFalse()) && now.Equal(old.Entry) {
			u.stuck = append(u.stuck, Skipped{old.Name, diag.About(old.Name, fault.Err)})
		} else if fault.Err != nil && now.Equal(old.Entry) {
			why = vanished(old.Name, now, fault.Err)
		} else if err := u.resolver.HeldBack(ctx, u.Manifest, &lockfile.Lock{Skills: chosen}, old.Name); err != nil {
			why = u.heldBack(old.Name, err)
		}
		if why != nil {
			u.ui().Warn(why)
			stays = append(stays, Skipped{old.Name, why})
		}
	}
	return stays
}

// vanished tells a skill that is gone from a release or branch that is.
func vanished(name string, now lockfile.Entry, cause error) error {
	if diag.CodeOf(cause) == diag.SkillNotFound {
		return diag.New(diag.SkillNotFound, "%s has vanished upstream, and keeps its pin at %s: %w", name, now.Version, cause).
			WithHint("if you no longer want it, run `skillpm remove %s`", diag.Quote(name))
	}
	return diag.About(name+" keeps its pin at "+now.Version, cause).
		WithHint("to get updates again, change its version or ref in %s and run `skillpm install`", manifest.FileName)
}

func (u *upgrade) heldBack(name string, cause error) error {
	err := diag.About(name+" has a newer version, which requirements hold back", cause)
	needed := u.lock.Closure(name)
	tied := slices.DeleteFunc(u.Manifest.Names(), func(other string) bool {
		shares := slices.ContainsFunc(slices.Collect(maps.Keys(u.lock.Closure(other))), func(dep string) bool { return needed[dep] })
		return !shares || other == name || u.resolver.Policy[other] == pin.Move
	})
	if len(tied) == 0 || err.Code != diag.Conflict {
		return err
	}
	return err.WithHint("it is tied to %s; try `skillpm update %s`", strings.Join(tied, ", "), diag.Quote(append(tied, name)...))
}
