package project

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/npx"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// An arrival is an entry of `npx skills`, traced to its source.
type arrival struct {
	npx.Entry // with the Source that the manifest is to have
	key       string
	skill     source.Skill
	seeds     []pin.Seed     // the commits that have it
	exact     bool           // they have the content that was installed, not just the current one
	previous  manifest.Entry // the manifest's, if it had one
	lostRef   string         // the entry's ref, if upstream no longer has it
	err       error
}

// trace finds each arrival's content, all repositories at once.
func (p *Project) trace(ctx context.Context, arrivals []*arrival) {
	arrivals = slices.DeleteFunc(slices.Clone(arrivals), func(a *arrival) bool { return a.err != nil })
	pin.ByRepo(arrivals, func(a *arrival) manifest.Location { return a.Source.Location }, func(location manifest.Location, group []*arrival) {
		if !p.library.IsFolder(group[0].Source) {
			p.traceInRepo(ctx, &npx.Search{Repo: p.library.Repo(location)}, group)
			return
		}
		for _, a := range group {
			a.err = p.traceInFolder(ctx, a)
		}
	})
}

func (p *Project) traceInRepo(ctx context.Context, search *npx.Search, group []*arrival) {
	tips, allCurrent := make([]source.Place, len(group)), true
	for i, a := range group {
		tips[i], a.exact, a.err = search.AtTip(ctx, a.Entry)
		if diag.CodeOf(a.err) == diag.RefNotFound && a.Source.Ref != "" {
			a.lostRef, a.Source.Ref = a.Source.Ref, ""
			tips[i], a.exact, a.err = search.AtTip(ctx, a.Entry)
		}
		allCurrent = allCurrent && a.exact && !npx.HasOutsideLinks(ctx, tips[i])
	}
	for i, a := range group {
		places := tips[i : i+1]
		// Even a skill that is current may need an older commit, to agree with a sibling that is not.
		gone := slices.Contains([]diag.Code{diag.SkillNotFound, diag.RefNotFound, diag.ChoiceNeeded}, diag.CodeOf(a.err))
		if !allCurrent && (a.err == nil || gone) {
			if found, err := search.InHistory(ctx, a.Entry, tips[i].Path); err != nil || len(found) > 0 {
				places, a.exact, a.err = found, true, err
			}
		}
		if a.err == nil {
			places = search.LikeInstalled(ctx, places, filepath.Join(p.Root, p.home, npx.InstallDir, a.Folder()))
			a.err = a.settleAt(ctx, places)
		}
	}
}

func (a *arrival) settleAt(ctx context.Context, places []source.Place) (err error) {
	a.Source.Path = places[0].Path
	for _, p := range places {
		if p.Path == a.Source.Path {
			a.seeds = append(a.seeds, pin.Seed{Commit: p.Snapshot.Commit, Path: p.Path})
		}
	}
	a.skill, err = places[0].Snapshot.Skill(ctx, a.Source.Path)
	return err
}

func (p *Project) traceInFolder(ctx context.Context, a *arrival) error {
	folder, err := p.library.Folder(a.Source.Location)
	if diag.CodeOf(err) == diag.InvalidSource {
		return diag.New(diag.InvalidSource, "%w", err).
			WithHint("if it is your own skill, delete its entry from the lock and its copy in %s, and run `skillpm install`", npx.InstallDir)
	} else if err != nil {
		return err
	}
	var ok bool
	if a.skill, ok = folder.Skill(cmp.Or(a.Source.Path, ".")); !ok {
		listing, err := folder.List(ctx)
		if err == nil {
			a.skill, err = listing.Pick(a.Name)
		}
		if err != nil {
			return err
		}
	}
	dir := filepath.Join(folder.Dir, a.skill.Path)
	location, err := p.relative(dir)
	if err != nil {
		return err
	}
	a.Source = manifest.Source{Location: location}
	a.exact, err = a.IsIn(dir)
	return err
}
