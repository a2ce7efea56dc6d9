package search

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

const (
	maxAge     = 24 * time.Hour
	retryDelay = 15 * time.Minute // after a source has failed
	maxSources = 32               // that are read at once
)

// A Searcher reads sources, and keeps their records.
type Searcher struct {
	Dir      string // for the records; "" keeps none
	Sources  source.Opener
	Identify source.Identifier
	// Timeout is how long a source has for its first answer; 0 is no limit.
	Timeout time.Duration
	Warn    func(error)
}

// Freshness says when a source is asked whether it has changed. One on this
// machine is always asked.
type Freshness int

// The degrees of freshness.
const (
	Daily Freshness = iota
	Always
	Never
)

func (r *record) isDue(f Freshness) bool {
	isOlder := func(t time.Time, limit time.Duration) bool { return time.Since(t).Abs() > limit } // the clock may have been set back
	switch {
	case f == Always || r.spec.Location.OnThisMachine():
		return true
	case f == Never:
		return false
	case r.Failure != nil:
		return isOlder(r.Failure.Time, retryDelay)
	}
	return isOlder(r.Checked, maxAge)
}

// records returns the record of each source, refreshed if it is due.
func (s *Searcher) records(ctx context.Context, sources []manifest.Source, f Freshness) []*record {
	records := make([]*record, len(sources))
	parallel.For(ctx, len(sources), func(i int) { records[i] = s.load(sources[i]) })
	if ctx.Err() != nil {
		return nil
	}
	// With nothing else to search, there is no reason to wait before a retry.
	if f == Daily && !slices.ContainsFunc(records, func(r *record) bool { return !r.Checked.IsZero() }) {
		f = Always
	}
	errs := make([]error, len(sources))
	parallel.Wait(len(sources), maxSources, func(i int) {
		if records[i].isDue(f) {
			records[i], errs[i] = s.refresh(ctx, sources[i])
		}
	})
	if err := cmp.Or(errs...); err != nil && ctx.Err() == nil {
		s.Warn(diag.New(diag.Warning, "cannot write the search cache: %w", err).WithHint("set SKILLPM_CACHE_DIR to a folder that you can write to"))
	}
	return records
}

// refresh brings a record up to date. If the source fails, the record says so and
// keeps its skills. The error is from saving it.
func (s *Searcher) refresh(ctx context.Context, spec manifest.Source) (*record, error) {
	old := s.loadWithBodies(spec)
	r := *old
	r.Checked, r.Failure = time.Now(), nil
	switch err := s.update(ctx, &r); {
	case ctx.Err() != nil:
		return old, ctx.Err()
	case err != nil:
		r = *old
		if r.Failure = (&failure{time.Now(), diag.CodeOf(err), err.Error()}); r.Failure.Code == diag.Policy {
			return &r, nil // other projects share the record, but not the policy
		}
	case spec.Location.OnThisMachine() && old.Failure == nil && r.Commit == old.Commit && slices.Equal(r.Entries, old.Entries):
		return &r, nil
	}
	return &r, s.save(&r)
}

// update replaces r's skills, unless the source shows that they are unchanged.
func (s *Searcher) update(ctx context.Context, r *record) error {
	at, err := s.reach(ctx, r)
	if err != nil || at.version != "" && at.version == r.Version {
		return err
	}
	snapshot, err := at.src.Open(ctx, at.commit)
	if err != nil {
		return err
	}
	skills, offers, err := list(ctx, snapshot, at.spec)
	if err != nil {
		return err
	}
	r.Type, r.Ref, r.Commit, r.Version = at.spec.Type, at.spec.Ref, at.commit, at.version
	return r.setSkills(ctx, snapshot, skills, offers)
}

// A state is where a source is now.
type state struct {
	spec            manifest.Source // with its type, and any page divided
	src             source.Source
	commit, version source.ID
}

// reach asks a source for its state, which takes one request.
func (s *Searcher) reach(ctx context.Context, r *record) (at state, err error) {
	// The first answer about an archive is the whole file.
	if s.Timeout > 0 && !r.spec.Location.HasFileName() {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, s.Timeout)
		defer func() {
			if err != nil && ctx.Err() != nil {
				err = diag.New(diag.Unreachable, "it did not answer in %s", s.Timeout)
			}
			cancel()
		}()
	}
	at.spec = r.spec
	if r.Failure == nil {
		at.spec.Type = cmp.Or(at.spec.Type, r.Type)
	}
	if at.spec.Type == "" && at.spec.Version+at.spec.Ref+at.spec.Page+at.spec.Plugin.Name == "" {
		if at.spec.Type, err = s.Identify(ctx, at.spec.Location.Full()); err != nil {
			return at, err
		}
	}
	at.src = s.Sources(at.spec)
	if at.spec, err = source.SplitPage(ctx, at.src, at.spec); err != nil {
		return at, err
	}
	rev, err := source.RevisionOf(ctx, at.src, at.spec)
	if at.spec.Plugin.Name != "" { // `add` cannot be given a marketplace, so it gets the commit
		at.spec.Ref = string(rev.ID)
	} else if err == nil && at.spec.Version != "" {
		// If a skill has its own releases, `add` would match the range against those. So it gets the tag.
		if releases, _ := at.src.Releases(ctx); releases.HasFamilies() {
			at.spec.Ref = rev.Label
		}
	}
	at.commit, at.version = rev.ID, rev.ID
	if err != nil || at.spec.Type != manifest.Site {
		return at, err
	}
	snapshot, err := at.src.Open(ctx, source.Current)
	if f, ok := snapshot.(source.Fingerprinter); ok {
		at.version = f.Fingerprint()
	}
	return at, err
}

// list returns the skills that add would find at spec, and which it would offer, by path.
func list(ctx context.Context, snapshot source.Snapshot, spec manifest.Source) ([]source.Skill, map[string]Offer, error) {
	if spec.Path != "" && snapshot.Has(spec.Path) {
		s, err := snapshot.Skill(ctx, spec.Path)
		return []source.Skill{s}, map[string]Offer{s.Path: ByPath}, err
	}
	all, err := snapshot.List(ctx)
	listing := all.Under(spec.Path)
	switch {
	case err != nil:
		return nil, nil, err
	case len(listing.Skills) == 0:
		return nil, nil, listing.NotFound("")
	}
	offers, withheld := map[string]Offer{}, listing.Withheld()
	for _, o := range listing.Offers("") {
		switch {
		case o.Withheld != "", spec.Skill != "" && !slices.ContainsFunc(o.Copies, func(s source.Skill) bool { return s.IsNamed(spec.Skill) }):
		case o.Err != nil: // different skills share the name, and none is preferred
			for _, s := range o.Copies {
				if withheld[s.Path] == "" {
					offers[s.Path] = ByPath
				}
			}
		case len(o.Copies) == 1 && spec.Path == "":
			offers[o.Path] = ByName
		default:
			offers[o.Path] = ByPath
		}
	}
	return listing.Skills, offers, nil
}

// setSkills records the skills that can be installed.
func (r *record) setSkills(ctx context.Context, snapshot source.Snapshot, skills []source.Skill, offers map[string]Offer) error {
	// A site lists a skill that it could not send, with the reason.
	for _, s := range skills {
		if diag.CodeOf(s.Err) == diag.Unreachable {
			return s.Err
		}
	}
	skills = slices.DeleteFunc(slices.Clone(skills), func(s source.Skill) bool { return s.Err != nil || s.Name() == "" })
	counted := map[Digest]skill.Tokens{}
	for _, e := range r.Entries {
		counted[e.Digest] = e.Tokens
	}
	r.Entries, r.bodies = make([]Entry, len(skills)), make([]string, len(skills))
	return parallel.Each(ctx, parallel.Indexes(len(skills)), func(i int) (err error) {
		s := skills[i]
		e := Entry{Name: s.Name(), Path: s.Path, Description: s.Doc.Description, Digest: digestOf(s.Doc), Offer: offers[s.Path]}
		if e.Offer != NotOffered {
			if e.Tokens, r.bodies[i] = counted[e.Digest], s.Doc.Body; e.Tokens == (skill.Tokens{}) {
				e.Tokens = s.Doc.Tokens()
			}
			e.License, err = source.License(ctx, snapshot, s)
		}
		r.Entries[i] = e
		return err
	})
}
