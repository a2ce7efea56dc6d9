package source

import (
	"context"
	"slices"
)

// A Forecast is what a command is about to read from one source. It is only a
// hint: what it lacks is fetched when it is read, and an error is met again then.
type Forecast struct {
	Revisions []ID // to be opened
	Listings  []ID // to be listed

	// These leave out a skill whose ContentID is the same at its Revision, since
	// the caller has that one.
	Documents []Request // skills whose SKILL.md will be read
	Skills    []Request // skills whose files will be fetched

	Licenses []Request // skills whose licence files may be read
	Files    []Request // files that belong to no skill
}

// Add adds all of other to f.
func (f *Forecast) Add(other Forecast) {
	f.Revisions, f.Listings = append(f.Revisions, other.Revisions...), append(f.Listings, other.Listings...)
	f.Documents, f.Skills = append(f.Documents, other.Documents...), append(f.Skills, other.Skills...)
	f.Licenses, f.Files = append(f.Licenses, other.Licenses...), append(f.Files, other.Files...)
}

// AllRevisions returns each revision that f mentions, once.
func (f Forecast) AllRevisions() []ID {
	ids := slices.Concat(f.Revisions, f.Listings)
	for _, req := range slices.Concat(f.Documents, f.Skills, f.Licenses, f.Files) {
		ids = append(ids, req.Revision)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// A Prefetcher is a Source that can get a whole Forecast in a few requests.
type Prefetcher interface {
	Expect(ctx context.Context, f Forecast) error
}

// Expect has src fetch what f lists, if src is a Prefetcher.
func Expect(ctx context.Context, src Source, f Forecast) error {
	if p, ok := src.(Prefetcher); ok {
		return p.Expect(ctx, f)
	}
	return nil
}

// Prefetch makes Open cheap for ids and, if forListing is set, List too.
func Prefetch(ctx context.Context, src Source, ids []ID, forListing bool) error {
	if forListing {
		return Expect(ctx, src, Forecast{Listings: ids})
	}
	return Expect(ctx, src, Forecast{Revisions: ids})
}
