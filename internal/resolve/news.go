package resolve

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A NewSkill is one that a source has gained since the project locked skills of it.
type NewSkill struct {
	Name        string            `json:"name"`
	Source      manifest.Location `json:"source"`
	Path        string            `json:"path"`
	Ref         string            `json:"ref,omitempty"` // the branch, if the project names one
	Description string            `json:"description"`
}

// newsBranch returns the branch to look for new skills on, and its tip. That is the
// one that req follows, or else the default. The tip is empty if req's source has
// no history to compare, or if a marketplace chooses its skills.
func newsBranch(ctx context.Context, req requirement) (ref string, tip source.ID) {
	if _, ok := req.src.(source.Historian); !ok || req.spec.Plugin.Name != "" {
		return "", ""
	}
	spec, _ := source.SplitPage(ctx, req.src, req.spec)
	if rev, err := req.src.Stat(ctx, spec.Ref); err == nil && rev.Label == "" && !rev.ID.IsNamedBy(spec.Ref) {
		return spec.Ref, rev.ID
	}
	head, _ := req.src.Stat(ctx, "")
	return "", head.ID
}

// NewSkills lists the skills that the sources of pins offer to users now, and
// that none of the revisions in lock has. It returns the rest along with any error.
func (r *Resolver) NewSkills(ctx context.Context, m *manifest.Manifest, lock *lockfile.Lock, pins []lockfile.Pin) (all []NewSkill, failure error) {
	locked := map[source.Source][]source.ID{}
	for _, e := range lock.Skills {
		src := r.fetcher.Sources.Of(e)
		locked[src] = append(locked[src], source.ID(e.Commit))
	}
	var mu sync.Mutex
	source.ForEach(pins, r.sourceOf, func(src source.Source, group []lockfile.Pin) {
		known, branches := slices.Compact(slices.Sorted(slices.Values(locked[src]))), map[source.ID]string{}
		var fetched source.ID
		for _, pin := range group {
			if want, ok := m.Skills[pin.Name]; ok && pin.Commit != "" && pin.Source.Same(want.Source.Location) {
				if ref, tip := newsBranch(ctx, r.require(direct, pin.Name, want.Source)); tip != "" && !slices.Contains(known, tip) {
					branches[tip], fetched = ref, source.ID(pin.Commit)
				}
			}
		}
		for _, tip := range slices.Sorted(maps.Keys(branches)) {
			offers, err := offersSince(ctx, src, tip, fetched, known)
			mu.Lock()
			failure = cmp.Or(failure, err)
			for _, o := range offers {
				if !lock.Skills[o.Name].Source.Same(src.Location()) {
					all = append(all, NewSkill{o.Name, src.Location(), o.Path, branches[tip], o.Doc.Description})
				}
			}
			mu.Unlock()
		}
	})
	order := func(a, b NewSkill) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Name, b.Name))
	}
	slices.SortStableFunc(all, order)
	return slices.CompactFunc(all, func(a, b NewSkill) bool { return order(a, b) == 0 }), failure
}

// offersSince returns the offers at tip that none of the known revisions has. It
// compares the names of folders, so a skill that has only moved is not new. It looks
// at fetched first, because that needs no request and often settles the question.
func offersSince(ctx context.Context, src source.Source, tip, fetched source.ID, known []source.ID) ([]source.Offer, error) {
	now, paths, err := pathsAt(ctx, src, tip)
	if err != nil {
		return nil, err
	}
	isOld := map[string]bool{}
	for i, id := range append([]source.ID{fetched}, known...) {
		if i == 1 {
			_ = source.Prefetch(ctx, src, known, false) // Open meets any error again
		}
		_, old, err := pathsAt(ctx, src, id)
		if diag.CodeOf(err) == diag.ContentGone {
			return nil, nil // the audit reports that
		} else if err != nil {
			return nil, err
		}
		for _, dir := range old {
			isOld[path.Base(dir)] = true
		}
		if paths = slices.DeleteFunc(paths, func(dir string) bool { return isOld[path.Base(dir)] }); len(paths) == 0 {
			return nil, nil
		}
	}
	listing, err := now.List(ctx)
	return slices.DeleteFunc(listing.Offers(""), func(o source.Offer) bool {
		return o.Withheld != "" || o.Err != nil || o.Skill.Err != nil || isOld[path.Base(o.Path)] || isOld[o.Name]
	}), err
}

func pathsAt(ctx context.Context, src source.Source, id source.ID) (snapshot source.Snapshot, paths []string, err error) {
	snapshot, err = src.Open(ctx, id)
	if lister, ok := snapshot.(source.PathLister); ok {
		paths, err = lister.Paths()
	}
	return snapshot, paths, err
}
