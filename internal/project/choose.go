package project

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// parseSource reads a source from the command line. A path there is relative
// to where the user is, and is recorded relative to the manifest.
func (p *Project) parseSource(typed string) (manifest.Source, error) {
	src, err := manifest.ParseSource(typed)
	if err != nil {
		return src, fail.New(fail.InvalidSource, "%w", err).WithHint("see the forms of a source in `skillpm add --help`")
	}
	if !src.Location.IsLocal() {
		return src, nil
	}
	abs := p.library.Path(src.Location)
	if !filepath.IsAbs(string(src.Location)) && src.Location[0] != '~' {
		abs = filepath.Join(p.opts.Dir, string(src.Location))
	}
	if filepath.Base(abs) == skill.FileName {
		abs = filepath.Dir(abs)
	}
	// A symlink that the user named stays in the record, so only the way there is resolved.
	if parent, err := filepath.EvalSymlinks(filepath.Dir(abs)); err == nil {
		abs = filepath.Join(parent, filepath.Base(abs))
	}
	src.Location, err = p.relative(abs)
	return src, err
}

// relative returns an absolute path as the manifest records it.
func (p *Project) relative(abs string) (manifest.Location, error) {
	rel, err := filepath.Rel(p.Root, abs)
	return manifest.Location(".").Join(filepath.ToSlash(rel)), err
}

// browse opens every source at once.
func (p *Project) browse(ctx context.Context, r *pin.Resolver, typed []string) ([]*pin.Offer, error) {
	sources := make([]manifest.Source, len(typed))
	for i := range typed {
		var err error
		if sources[i], err = p.parseSource(typed[i]); err != nil {
			return nil, err
		}
	}
	offers, errs := make([]*pin.Offer, len(typed)), make([]error, len(typed))
	var all sync.WaitGroup
	for i, src := range sources {
		all.Go(func() { offers[i], errs[i] = r.Browse(ctx, src) })
	}
	all.Wait()
	return offers, cmp.Or(errs...)
}

// Offered lists the skills of each source, namesakes and broken ones too.
func (p *Project) Offered(ctx context.Context, sources []string) ([]source.Skill, error) {
	offers, err := p.browse(ctx, p.library.NewResolver(), sources)
	if err != nil {
		return nil, err
	}
	var skills []source.Skill
	for _, offer := range offers {
		listing, err := offer.List(ctx)
		if err != nil {
			return nil, err
		}
		p.reportNearMisses(listing)
		for _, s := range listing.Skills {
			file := strings.TrimPrefix(s.Path+"/", "./") + skill.FileName
			if s.Err != nil {
				p.warnf("%s cannot be installed: %v", file, s.Err)
			}
			for _, r := range s.Doc.Recovered {
				p.warnf("%s:%d: the value of %s is not valid YAML, and is read as text; some agents drop the skill", file, r.Line, r.Key)
			}
		}
		skills = append(skills, listing.Skills...)
	}
	slices.SortStableFunc(skills, func(a, b source.Skill) int { return strings.Compare(a.Label(), b.Label()) })
	return skills, nil
}

func (p *Project) reportNearMisses(listing source.Listing) {
	for _, m := range listing.NearMisses {
		p.warnf("%s", m)
	}
}

// choose returns the skills to take from each offer.
func (a *adder) choose(ctx context.Context) ([][]pin.Choice, error) {
	picked := make([][]source.Skill, len(a.offers))
	for i, offer := range a.offers {
		var err error
		switch {
		case offer.Source.Skill != "":
			picked[i] = make([]source.Skill, 1)
			picked[i][0], err = offer.Pick(ctx, offer.Source.Skill)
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
		return nil, fail.New(fail.Usage, "--as names one skill, but %d are chosen", count).WithHint("add them one at a time")
	}
	return choices, nil
}

// findAmongOffers returns the one source that has a skill of that name.
func (a *adder) findAmongOffers(ctx context.Context, name string) (at int, found source.Skill, err error) {
	at = -1
	var missing error
	for i, offer := range a.offers {
		switch s, err := offer.Pick(ctx, name); {
		case fail.CodeOf(err) == fail.SkillNotFound:
			missing = cmp.Or(missing, err)
		case err != nil:
			return 0, s, err
		case at >= 0:
			return 0, s, fail.New(fail.ChoiceNeeded, "both %s and %s have a skill named %s", a.offers[at].Source, offer.Source, name).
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
	return nil, &ChoiceError{listing.Skills, fail.New(fail.ChoiceNeeded, "%s has %d skills; say which you want", listing.Where, len(skills)+len(ties)).
		WithHint("pass -s NAME for each, or --all")}
}

// A ChoiceError means that a source has several skills, and none was chosen.
type ChoiceError struct {
	Skills []source.Skill
	err    error
}

func (e *ChoiceError) Error() string { return e.err.Error() }
func (e *ChoiceError) Unwrap() error { return e.err }
