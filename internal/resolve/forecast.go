package resolve

import (
	"cmp"
	"context"
	"path"

	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Forecast returns what will be read from one source to check the unproven pins,
// and to move each pin in all whose policy is Upgrade. It asks only for the refs.
func (r *Resolver) Forecast(ctx context.Context, m *manifest.Manifest, unproven, all []lockfile.Pin, depth Depth) (f source.Forecast) {
	for _, pin := range unproven {
		r.forecastCheck(&f, m, pin, depth)
	}
	for _, pin := range all {
		if r.Policy[pin.Name] != Upgrade {
			continue
		}
		if !isAtTip(ctx, r.sourceOf(pin), pin) {
			r.forecastCheck(&f, m, pin, depth)
		}
		if want, isDirect := m.Skills[pin.Name]; isDirect && want.Source.Location.Same(pin.Source) {
			req := r.require(direct, pin.Name, want.Source)
			f.Revisions = append(f.Revisions, r.likelyRevisions(ctx, req)...)
			if r.WantsLatest && depth == Full && req.spec.Version != "" {
				req.spec.Version = manifest.Latest // the range is about to move there
			}
			if likely := r.likelyRevision(ctx, req); len(likely) > 0 && likely[0] != source.ID(pin.Commit) {
				r.forecastMove(&f, pin, likely[0], depth, map[string]bool{})
			}
		}
	}
	return f
}

// forecastSearch adds what the solver will read first for req.
func (r *Resolver) forecastSearch(ctx context.Context, f *source.Forecast, req requirement) {
	f.Revisions = append(f.Revisions, r.likelyRevisions(ctx, req)...)
	old, dir := r.followable(req), cmp.Or(req.spec.Path, r.knownPath(req.name))
	for _, likely := range r.likelyRevision(ctx, req) {
		switch {
		case old != nil && likely == old.revision():
		case old != nil:
			f.Documents = append(f.Documents, source.Request{Revision: likely, Path: old.Path, ContentID: source.ID(old.Tree)})
		case dir != "":
			f.Documents = append(f.Documents, source.Request{Revision: likely, Path: dir})
		default:
			f.Listings = append(f.Listings, likely)
		}
	}
}

func (r *Resolver) forecastCheck(f *source.Forecast, m *manifest.Manifest, pin lockfile.Pin, depth Depth) {
	locked := source.Request{Revision: source.ID(pin.Commit), Path: pin.Path, Exclude: pin.Exclude}
	if f.Licenses = append(f.Licenses, locked); !r.fetcher.HasFiles(pin) {
		f.Skills = append(f.Skills, locked)
	}
	if depth == Quick {
		return
	}
	if m.Skills[pin.Name].Source.Path == "" {
		f.Listings = append(f.Listings, locked.Revision)
	}
	for name, required := range pin.Requires {
		if required.Source == "" {
			f.Documents = append(f.Documents, source.Request{Revision: locked.Revision, Path: path.Join(path.Dir(pin.Path), name)})
		}
	}
}

// forecastMove adds the skill at another revision, with the siblings that it takes along.
func (r *Resolver) forecastMove(f *source.Forecast, pin lockfile.Pin, to source.ID, depth Depth, seen map[string]bool) {
	next := source.Request{Revision: to, Path: pin.Path, Exclude: pin.Exclude}
	// A sibling is read again along with the skill that requires it, even if it is the same.
	if len(seen) > 0 {
		f.Documents = append(f.Documents, next)
	}
	if next.ContentID = source.ID(pin.Tree); depth == Full {
		f.Skills = append(f.Skills, next)
	} else {
		f.Documents = append(f.Documents, next)
	}
	seen[pin.Name] = true
	for name, required := range pin.Requires {
		if required.Source == "" && !seen[name] && len(r.locked[name]) > 0 {
			r.forecastMove(f, r.locked[name][0].Pin, to, depth, seen)
		}
	}
}
