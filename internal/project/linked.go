package project

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// linked returns the skills beside the new ones that those point at, and that
// the project lacks.
func (a *adder) linked(ctx context.Context, offer *pin.Offer, resolved *pin.Result) ([]pin.Choice, error) {
	var choices []pin.Choice
	lock := lockfile.Lock{Skills: resolved.Skills}
	for _, name := range slices.Sorted(maps.Keys(lock.Closure(slices.Collect(maps.Keys(a.added))...))) {
		files, _ := a.contentOf(ctx, lockfile.Pin{Name: name, Entry: resolved.Skills[name]})
		folders, err := files.LinkedSiblings()
		if err != nil {
			return nil, err
		}
		for _, folder := range folders {
			s, ok, err := offer.Beside(ctx, resolved.Skills[name], folder)
			if err != nil {
				return nil, err
			}
			if !ok || s.Err != nil || s.Name() == "" {
				continue
			}
			_, have := resolved.Skills[s.Name()]
			if !have && !a.isOwn(s.Name()) && !slices.ContainsFunc(a.skipped, func(k Skipped) bool { return k.Name == s.Name() }) &&
				!slices.ContainsFunc(choices, func(c pin.Choice) bool { return c.Name == s.Name() }) {
				choices = append(choices, pin.Choice{Name: s.Name(), Skill: s})
			}
		}
	}
	slices.SortFunc(choices, func(a, b pin.Choice) int { return strings.Compare(a.Name, b.Name) })
	return choices, nil
}

// addLinked adds the linked skills, and reports whether there were any.
func (a *adder) addLinked(ctx context.Context, resolved *pin.Result) (bool, error) {
	before := len(a.added) + len(a.skipped)
	for _, offer := range a.offers {
		choices, err := a.linked(ctx, offer, resolved)
		if err == nil {
			err = a.record(ctx, offer, choices, a.All)
		}
		if err != nil {
			return false, err
		}
	}
	return len(a.added)+len(a.skipped) > before, nil
}
