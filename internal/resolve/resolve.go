// Package resolve makes a lock from a manifest and the previous lock.
//
// A [Resolver] first chooses a version of every skill, and then fetches the
// files of those that are new to build their entries. It reaches sources only
// through [source.Source].
package resolve

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fetch"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/rules"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Policy says when a locked skill may move to another version.
type Policy int

// The policies.
const (
	// PreferLocked moves a skill only if a requirement forces it.
	PreferLocked Policy = iota
	// Upgrade moves it to the best version there is.
	Upgrade
	// SameContent moves it only if forced, and only to a version with the same files.
	SameContent
	// SameContentLatest moves it to the best version with the same files. That
	// lets a sibling which it requires be upgraded.
	SameContentLatest
	// Frozen never moves it.
	Frozen
)

// A Resolver makes lock entries. It can be run again after a change to the
// manifest or to its fields, and repeats none of its work.
type Resolver struct {
	Policy map[string]Policy
	// Seeds limits a skill to the given revisions, best first, whatever its ref.
	Seeds map[string][]Seed
	// WantsLatest says that Latest will be called for each skill that is being
	// upgraded, so those releases are fetched along with the rest.
	WantsLatest bool
	// WantsNewSkills says the same of NewSkills.
	WantsNewSkills bool
	// PreferUpstream resolves a conflict between a patch and a new version in
	// upstream's favour, instead of failing.
	PreferUpstream bool
	// Rules keep the search from the versions that the project's policy refuses.
	Rules rules.Rules
	// LeavesDenied moves a skill whose locked version is denied, even if it is not
	// being upgraded.
	LeavesDenied bool
	// Optional holds the skills that the caller goes on without, if they fail with an
	// error that CanSkip accepts. One failed run then reports as many as it can.
	Optional map[string]bool
	CanSkip  func(error) bool

	fetcher   *fetch.Fetcher
	locked    map[string][]*candidate // best first; two after a merge conflict
	verifying bool                    // it rebuilds locked entries, and chooses no new ones
	forced    *candidate              // the only candidate for its name, while HeldBack runs

	mu         sync.Mutex
	candidates map[candidateKey]*candidate
	knownPaths map[string]string // where each skill that is being added was found
	gone       map[string]error
	refused    map[string]error                    // why the rules refused the best version that is not locked
	types      map[manifest.Location]manifest.Type // by full location
}

// A Seed is a skill's folder at one revision.
type Seed struct {
	Revision source.ID
	Path     string
}

// New returns a Resolver that prefers the entries of the given locks.
func New(fetcher *fetch.Fetcher, locks ...*lockfile.Lock) *Resolver {
	r := &Resolver{
		Policy: map[string]Policy{}, Seeds: map[string][]Seed{}, fetcher: fetcher, locked: map[string][]*candidate{},
		candidates: map[candidateKey]*candidate{}, knownPaths: map[string]string{}, gone: map[string]error{}, refused: map[string]error{},
		types: map[manifest.Location]manifest.Type{},
	}
	for _, lock := range locks {
		for name, e := range lock.Skills {
			r.types[e.Source] = max(r.types[e.Source], e.Type) // the same choice in any order
			others := r.locked[name]
			if len(others) > 0 && others[0].Equal(e) {
				continue
			}
			c := &candidate{Pin: lockfile.Pin{Name: name, Entry: e}, src: fetcher.Sources.Of(e), locked: true}
			r.locked[name], r.candidates[keyOf(c.Pin)] = append(others, c), c
			slices.SortStableFunc(r.locked[name], func(a, b *candidate) int { return compareVersions(b.Version, a.Version) })
			if len(others) > 0 {
				r.Rebuild(name)
			}
		}
	}
	return r
}

// Rebuild has the named skill's entry made again from its files, even if its
// version stays the same.
func (r *Resolver) Rebuild(name string) {
	for _, c := range r.locked[name] {
		c.rebuild = true
	}
}

// compareVersions orders versions. Pseudo-versions sort by time, below releases.
func compareVersions(a, b string) int {
	va, errA := semver.NewVersion(a)
	vb, errB := semver.NewVersion(b)
	if errA != nil || errB != nil {
		return 0
	}
	return va.Compare(vb)
}

// A Result is a new lock.
type Result struct {
	Skills map[string]lockfile.Entry
	Built  map[string]*Built // the entries that were made from files, rather than kept

	parents map[string][]string // set by the first Blame
}

// Lock returns the result's entries as a lock.
func (r *Result) Lock() *lockfile.Lock { return &lockfile.Lock{Skills: r.Skills} }

// Blame adds to err.Skills every skill that requires one of them.
func (r *Result) Blame(err *diag.Error) *diag.Error {
	if r.parents == nil {
		r.parents = r.Lock().Parents()
	}
	err.Skills = withParents(err.Skills, r.parents)
	return err
}

// withParents appends every skill that requires one of names, however indirectly.
func withParents(names []string, parents map[string][]string) []string {
	seen := map[string]bool{}
	for _, name := range names {
		seen[name] = true
	}
	for i := 0; i < len(names); i++ {
		for _, parent := range parents[names[i]] {
			if !seen[parent] {
				names, seen[parent] = append(names, parent), true
			}
		}
	}
	return names
}

// Resolve chooses a version of every skill, and makes its entry. An error
// names the skills at fault, and may be a [diag.Errors].
func (r *Resolver) Resolve(ctx context.Context, m *manifest.Manifest) (*Result, error) {
	chosen, err := r.choose(ctx, m)
	if err != nil {
		return nil, err
	}
	return r.build(ctx, m, chosen)
}

// Choose is Resolve without the files. An entry that is not locked yet has
// only its location and version.
func (r *Resolver) Choose(ctx context.Context, m *manifest.Manifest) (map[string]lockfile.Entry, error) {
	chosen, err := r.choose(ctx, m)
	entries := map[string]lockfile.Entry{}
	for name, c := range chosen {
		entries[name] = c.Entry
	}
	return entries, err
}

// Gone returns why the search could not find a skill upstream, or nil. Either
// the skill was deleted, or its branch or its releases were.
func (r *Resolver) Gone(name string) error { return r.gone[name] }

func (r *Resolver) choose(ctx context.Context, m *manifest.Manifest) (map[string]*candidate, error) {
	if err := r.identifyAll(ctx, m); err != nil {
		return nil, err
	}
	var roots []need
	for _, name := range m.Names() {
		roots = append(roots, need{Name: name, Req: r.require(direct, name, m.Skills[name].Source)})
	}
	// The solver favours what it decides first: skills that are being upgraded,
	// then locked skills, then new ones.
	rank := func(n need) int {
		switch {
		case r.Policy[n.Name] == Upgrade, r.Policy[n.Name] == SameContentLatest, r.Seeds[n.Name] != nil:
			return 0
		case len(r.locked[n.Name]) > 0:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(roots, func(a, b need) int { return cmp.Compare(rank(a), rank(b)) })
	r.prefetch(ctx, roots)

	chosen, err := solve(ctx, provider{r}, roots)
	if err != nil {
		if failures := r.failingAlone(ctx, m, roots, err); failures != nil {
			return nil, failures
		}
		return nil, err
	}
	folded := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		if other := folded[skill.Fold(name)]; other != "" {
			return nil, diag.About(name, diag.New(diag.Conflict, "it is needed along with %s, whose name differs only in letter case", other))
		}
		folded[skill.Fold(name)] = name
	}
	return chosen, nil
}

// solve is Solve, with a conflict explained to the user.
func solve(ctx context.Context, p Provider[requirement, *candidate], roots []need) (map[string]*candidate, error) {
	chosen, err := Solve(ctx, p, roots)
	if conflict, ok := errors.AsType[*Conflict[requirement, *candidate]](err); ok {
		return nil, explain(conflict)
	}
	return chosen, err
}

// prefetch gets what the solver will ask for first: all sources at once, and in
// few requests each. It ignores errors, because the solver will meet them again.
func (r *Resolver) prefetch(ctx context.Context, roots []need) {
	roots = slices.DeleteFunc(slices.Clone(roots), func(n need) bool {
		isKept := r.Policy[n.Name] != Upgrade && slices.ContainsFunc(r.locked[n.Name], func(c *candidate) bool { return wasLockedFor(n.Req, c) })
		return !n.Req.src.Versioned() || r.Policy[n.Name] == Frozen || isKept
	})
	source.ForEach(roots, func(n need) source.Source { return n.Req.src }, func(src source.Source, group []need) {
		var f source.Forecast
		for _, n := range group {
			r.forecastSearch(ctx, &f, n.Req)
		}
		_ = source.Expect(ctx, src, f)
		// A revision brings all of its skills. Without one, each skill may be a download of its own.
		limit := 1
		if slices.Contains(f.Revisions, source.Current) {
			limit = maxRequests
		}
		parallel.Wait(len(group), limit, func(i int) { _, _ = r.best(ctx, group[i].Req) })
	})
}

// likelyRevision returns the revision that req will probably resolve to, if it can tell.
func (r *Resolver) likelyRevision(ctx context.Context, req requirement) []source.ID {
	if req.spec.Version != "" {
		if releases, _ := r.matchingReleases(ctx, req, req.spec.Version); len(releases) > 0 {
			return idsOf(releases[:1])
		}
	} else if req.spec.Page == "" && r.Seeds[req.name] == nil {
		if rev, err := req.src.Stat(ctx, req.spec.Ref); err == nil {
			return []source.ID{rev.ID}
		}
	}
	return nil
}

// likelyRevisions returns the likely revision and, if they are wanted, those that
// Latest and NewSkills will read. It is empty if they all are the locked one.
func (r *Resolver) likelyRevisions(ctx context.Context, req requirement) []source.ID {
	ids, old := r.likelyRevision(ctx, req), r.followable(req)
	wantsLatest := r.WantsLatest && r.Policy[req.name] == Upgrade && req.spec.Version+req.spec.Ref != ""
	if wantsLatest {
		latest := req
		latest.spec.Version = manifest.Latest
		ids = append(ids, r.likelyRevision(ctx, latest)...)
	}
	if r.WantsNewSkills {
		if _, tip := newsBranch(ctx, req); tip != "" {
			ids = append(ids, tip)
		}
	}
	if old == nil {
		return ids
	}
	ids = slices.DeleteFunc(ids, func(id source.ID) bool { return id == old.revision() && id != source.Current })
	if (wantsLatest || r.WantsNewSkills) && len(ids) > 0 {
		ids = append(ids, old.revision()) // they compare with it
	}
	return ids
}
