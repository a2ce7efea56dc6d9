package project

import (
	"context"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// record writes the choices from one source into the manifest.
func (a *adder) record(ctx context.Context, offer *pin.Offer, choices []pin.Choice, maySkip bool) error {
	var usable []pin.Choice
	reject := func(name string, err error) error {
		if !maySkip || !isSkillsOwnFault(err) {
			return err
		}
		a.skipped = append(a.skipped, Skipped{name, err})
		return nil
	}
	for _, c := range choices {
		if c.Name == "" {
			err := diag.New(diag.InvalidSkill, "neither the name %q nor the folder's, %q, can be a skill's folder here", c.Skill.Doc.Name, c.Skill.Folder).
				WithHint("choose a name with --as")
			if err := reject(c.Skill.Label(), err); err != nil {
				return err
			}
			continue
		}
		usable = append(usable, c)
	}
	for i, rec := range offer.Record(ctx, usable) {
		if err := a.enter(offer, usable[i], rec); err != nil {
			if err := reject(usable[i].Name, err); err != nil {
				return err
			}
		}
	}
	return nil
}

// enter adds one entry to the manifest, or changes its range.
func (a *adder) enter(offer *pin.Offer, c pin.Choice, rec pin.Recording) error {
	if rec.Err != nil {
		return rec.Err
	}
	if err := a.checkNameIsFree(c, rec.Source); err != nil {
		return err
	}
	a.names[skill.Fold(c.Name)] = c.Name
	entry, had := a.Manifest.Skills[c.Name]
	if had && a.added[c.Name] == nil {
		a.replaced[c.Name] = entry
	}
	a.added[c.Name] = offer
	if had && offer.Source.Version+offer.Source.Ref == "" {
		return nil // adding it again, with no range, is no reason to move it
	}
	entry.Source = rec.Source
	a.Manifest.Set(c.Name, entry)
	a.recordings[c.Name] = rec
	return nil
}

// checkNameIsFree refuses a name that is another skill's, in any letter case.
func (a *adder) checkNameIsFree(c pin.Choice, src manifest.Source) error {
	lock := a.locks[0]
	if _, foreign := lock.Foreign[c.Name]; foreign {
		return a.errForeignName(c.Name)
	}
	if name, taken := a.names[skill.Fold(c.Name)]; taken {
		other := a.Manifest.Skills[name].Source
		if e, locked := lock.Skills[name]; locked && (other.Location == "" || e.IsAt(other.Location, other.Path)) {
			other = manifest.Source{Location: e.Source.Short(), Path: e.Path}
		}
		// A skill that is found by name is the same one wherever in the repository it has gone.
		byName := src.Path == "" && a.Manifest.Skills[name].Source.Path == ""
		same := other.Location.Same(src.Location) && (byName || other.Path == "" || other.Path == c.Skill.Path) ||
			other.Location.IsLocal() && other.Location.Join(other.Path) == src.Location
		if name != c.Name || !same {
			return diag.New(diag.Occupied, "there is already a skill named %s", name).
				WithDetails("installed  "+manifest.Source{Location: other.Location, Path: other.Path}.String(), "adding     "+src.String()).
				WithHint("install this one under another name with --as NAME, or first run `skillpm remove %s`", diag.Quote(name))
		}
	}
	return nil
}
