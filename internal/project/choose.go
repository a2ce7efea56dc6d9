package project

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/internal/source"
)

// choose returns the skills to take from each offer.
func (a *adder) choose(ctx context.Context) ([][]pin.Choice, error) {
	picked := make([][]source.Skill, len(a.offers))
	for i, offer := range a.offers {
		var err error
		switch {
		case offer.Source.Skill != "":
			picked[i] = make([]source.Skill, 1)
			picked[i][0], err = offer.Pick(ctx, offer.Source.Skill)
			err = explainName(ctx, offer, offer.Source.Skill, err)
		case len(a.Skills) == 0:
			picked[i], err = a.chooseUnnamed(ctx, offer)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, name := range a.Skills {
		i, s, err := a.findAmongOffers(ctx, name)
		if err != nil {
			return nil, err
		}
		picked[i] = append(picked[i], s)
	}

	choices, count := make([][]pin.Choice, len(picked)), 0
	for i, skills := range picked {
		for _, s := range skills {
			if !slices.ContainsFunc(choices[i], func(c pin.Choice) bool { return c.Skill.Path == s.Path }) {
				choices[i], count = append(choices[i], pin.Choice{Name: cmp.Or(a.As, s.Name()), Skill: s}), count+1
			}
		}
	}
	if a.As != "" && count > 1 {
		return nil, diag.New(diag.Usage, "--as names one skill, but %d are chosen", count).WithHint("add them one at a time")
	}
	return choices, nil
}

// findAmongOffers returns the one source that has a skill of that name.
func (a *adder) findAmongOffers(ctx context.Context, name string) (at int, found source.Skill, err error) {
	at = -1
	var missing error
	for i, offer := range a.offers {
		switch s, err := offer.Pick(ctx, name); {
		case diag.CodeOf(err) == diag.SkillNotFound:
			missing = cmp.Or(missing, explainName(ctx, offer, name, err))
		case err != nil:
			return 0, s, err
		case at >= 0:
			return 0, s, diag.New(diag.ChoiceNeeded, "both %s and %s have a skill named %s", a.offers[at].Source, offer.Source, name).
				WithHint("add them one at a time, and give one another name with --as")
		default:
			at, found = i, s
		}
	}
	if at < 0 {
		return 0, found, missing
	}
	return at, found, nil
}

func (a *adder) chooseUnnamed(ctx context.Context, offer *pin.Offer) ([]source.Skill, error) {
	if s, ok, err := offer.Named(ctx); !a.All && (ok || err != nil) {
		return []source.Skill{s}, err
	}
	listing, err := offer.List(ctx)
	if err != nil {
		return nil, err
	}
	skills, ties := listing.Distinct()
	a.reportNearMisses(listing)
	switch tied := slices.Sorted(maps.Keys(ties)); {
	case a.All:
		for _, name := range tied {
			a.skipped = append(a.skipped, Skipped{name, ties[name]})
		}
		return skills, nil
	case len(skills) == 1 && len(ties) == 0:
		return skills, nil
	case len(skills) == 0 && len(ties) == 1:
		return nil, ties[tied[0]]
	case a.ui().Interactive():
		return a.ui().Choose(ctx, slices.DeleteFunc(skills, func(s source.Skill) bool { return s.Err != nil }))
	}
	return nil, &ChoiceError{listing.Skills, diag.New(diag.ChoiceNeeded, "%s has %d skills; say which you want", listing.Where, len(skills)+len(ties)).
		WithHint("pass -s NAME for each, or --all")}
}

// A ChoiceError means that a source has several skills, and none was chosen.
type ChoiceError struct {
	Skills []source.Skill
	err    error
}

func (e *ChoiceError) Error() string { return e.err.Error() }
func (e *ChoiceError) Unwrap() error { return e.err }
