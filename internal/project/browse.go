package project

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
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
		return src, diag.New(diag.InvalidSource, "%w", err).WithHint("see the forms of a source in `skillpm add --help`")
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
			return nil, p.explainSource(typed, i, err)
		}
	}
	offers, errs := make([]*pin.Offer, len(typed)), make([]error, len(typed))
	var all sync.WaitGroup
	for i, src := range sources {
		all.Go(func() { offers[i], errs[i] = r.Browse(ctx, src) })
	}
	all.Wait()
	for i, err := range errs {
		if err != nil {
			return nil, p.explainSource(typed, i, err)
		}
	}
	return offers, nil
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

// reportNearMisses gives one warning for each reason.
func (p *Project) reportNearMisses(listing source.Listing) {
	byReason := map[string][]string{}
	for _, m := range listing.NearMisses {
		byReason[m.Reason] = append(byReason[m.Reason], m.Path)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		if paths := byReason[reason]; len(paths) == 1 {
			p.warnf("%s %s", paths[0], reason)
		} else {
			p.warnf("each of %s %s", diag.Abridge(paths, 3), reason)
		}
	}
}
