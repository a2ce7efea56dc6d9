package pin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Policy says how readily a locked skill moves.
type Policy int

// The policies.
const (
	Keep   Policy = iota // only if a requirement forces it
	Move                 // to the best version there is
	Hold                 // only to a version with the same files
	Follow               // the same, but readily, so that a sibling which it requires can move
	Freeze               // never
)

// A Resolver makes lock entries for a manifest. It can be run again after a
// change to the manifest or a policy, and repeats none of its work.
type Resolver struct {
	Policy map[string]Policy

	// Seeds limit a skill to the given commits, best first, whatever its ref.
	Seeds map[string][]Seed

	// WantsLatest says that Latest will be asked about each skill that is to
	// move, so those releases are fetched along with the rest.
	WantsLatest bool

	// TakeUpstream settles a conflict with a patch in upstream's favour.
	TakeUpstream bool

	library *Library
	locked  map[string][]*candidate // best first; two after a merge conflict

	mu         sync.Mutex
	candidates map[candidateKey]*candidate
	hints      map[string]string // where a skill that is being added was found
	vanished   map[string]error
}

// A Seed is a skill's folder in one commit.
type Seed struct {
	Commit git.ID
	Path   string
}

// A requirement is a manifest's entry, or what one skill asks of another.
type requirement struct {
	name   string
	kind   requirementKind
	source manifest.Source
	locked bool // it is read from the lock

	// A sibling is wanted as it is beside the folder from in commit.
	from         string
	commit, tree git.ID
}

type requirementKind int

const (
	direct   requirementKind = iota // with no range or ref, the default branch
	declared                        // with no range or ref, any version
	sibling
)

type need = resolve.Need[requirement]

// A candidate is one version of one skill.
type candidate struct {
	lockfile.Pin      // whole if locked; otherwise just the place and version
	locked       bool // it is in the lock
	disputed     bool // and the two sides of a merge conflict differ on it
	upstream     source.Skill

	needs      []need
	needsErr   error
	needsKnown bool
	built      *Built
}

type candidateKey struct {
	name, path, commit, tag string
	source                  manifest.Location
}

func keyOf(pin lockfile.Pin) candidateKey {
	return candidateKey{pin.Name, pin.Path, pin.Commit, pin.Tag, pin.Source}
}

// NewResolver returns a Resolver that prefers the pins of the given locks.
func (l *Library) NewResolver(locks ...*lockfile.Lock) *Resolver {
	r := &Resolver{
		Policy: map[string]Policy{}, Seeds: map[string][]Seed{}, library: l, locked: map[string][]*candidate{},
		candidates: map[candidateKey]*candidate{}, hints: map[string]string{}, vanished: map[string]error{},
	}
	for _, lock := range locks {
		for name, e := range lock.Skills {
			c, others := &candidate{Pin: lockfile.Pin{Name: name, Entry: e}, locked: true}, r.locked[name]
			if len(others) > 0 && others[0].Equal(e) {
				continue
			}
			c.disputed = len(others) > 0
			if c.disputed {
				others[0].disputed = true
			}
			r.locked[name], r.candidates[keyOf(c.Pin)] = append(others, c), c
			slices.SortStableFunc(r.locked[name], func(a, b *candidate) int { return compareVersions(b.Version, a.Version) })
		}
	}
	return r
}

// compareVersions orders pseudo-versions too: by their time, below releases.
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
	Built  map[string]*Built // the entries that were made from content, not kept
}

// Built is a new entry's content.
type Built struct {
	Entry    lockfile.Entry
	Files    skill.Files
	Triggers []skill.Trigger
	Warnings []string

	// Patch is the skill's patch after it was carried to a new version, if
	// PatchMoved. It is empty if upstream has made all of its changes.
	Patch      []byte
	PatchMoved bool
	PatchLost  bool // some of it gave way to upstream
}

// Failures is the error for skills that cannot be locked. Each is a
// *fail.Error that names the skills at fault.
type Failures []error

func (f Failures) Error() string { return f[0].Error() }
func (f Failures) Unwrap() error { return f[0] }

// Resolve chooses a version of every skill, and makes its entry.
func (r *Resolver) Resolve(ctx context.Context, m *manifest.Manifest) (*Result, error) {
	chosen, err := r.choose(ctx, m)
	if err != nil {
		return nil, err
	}
	return r.build(ctx, m, chosen)
}

// Choose is Resolve without the files. Entries that are not locked already
// have only their place and version.
func (r *Resolver) Choose(ctx context.Context, m *manifest.Manifest) (map[string]lockfile.Entry, error) {
	chosen, err := r.choose(ctx, m)
	entries := map[string]lockfile.Entry{}
	for name, c := range chosen {
		entries[name] = c.Entry
	}
	return entries, err
}

// Vanished returns why a skill that was to move cannot be found upstream, or nil.
func (r *Resolver) Vanished(name string) error { return r.vanished[name] }

func (r *Resolver) choose(ctx context.Context, m *manifest.Manifest) (map[string]*candidate, error) {
	var roots []need
	for _, name := range m.Names() {
		src := m.Skills[name].Source
		src.Location = src.Location.Full()
		roots = append(roots, need{Name: name, Req: requirement{name: name, kind: direct, source: src}})
	}
	// What is decided first gets its way: skills that are to move, then pins, then new skills.
	rank := func(n need) int {
		if r.Policy[n.Name] == Move || r.Policy[n.Name] == Follow || r.Seeds[n.Name] != nil {
			return 0
		}
		return 2 - min(len(r.locked[n.Name]), 1)
	}
	slices.SortStableFunc(roots, func(a, b need) int { return cmp.Compare(rank(a), rank(b)) })

	r.warm(ctx, roots)
	chosen, err := resolve.Solve(ctx, provider{r}, roots)
	if conflict, ok := errors.AsType[*resolve.Conflict[requirement, *candidate]](err); ok {
		return nil, explain(conflict)
	} else if err != nil {
		return nil, err
	}
	folded := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		if other := folded[skill.Fold(name)]; other != "" {
			return nil, fail.About(name, fail.New(fail.Conflict, "it is needed along with %s, whose name differs only in letter case", other))
		}
		folded[skill.Fold(name)] = name
	}
	return chosen, nil
}

// warm fetches what the search will ask for first, all repositories at once
// and in few requests each. The search meets any error again, in its turn.
func (r *Resolver) warm(ctx context.Context, roots []need) {
	roots = slices.DeleteFunc(slices.Clone(roots), func(n need) bool {
		return r.library.IsFolder(n.Req.source) || r.Policy[n.Name] == Freeze ||
			r.Policy[n.Name] != Move && slices.ContainsFunc(r.locked[n.Name], func(c *candidate) bool { return r.wasLockedFor(n.Req, c) })
	})
	ByRepo(roots, func(n need) manifest.Location { return n.Req.source.Location }, func(location manifest.Location, group []need) {
		commits := map[git.ID]bool{}
		for _, n := range group {
			for _, id := range r.likelyCommits(ctx, n.Req) {
				commits[id] = true
			}
		}
		if r.library.Repo(location).Prefetch(ctx, slices.Collect(maps.Keys(commits)), false) != nil {
			return
		}
		for _, n := range group {
			_, _ = r.first(ctx, n.Req)
		}
	})
}

// likelyCommits returns the commit that req most likely leads to and, if
// that is wanted, the latest release, unless they are locked already.
func (r *Resolver) likelyCommits(ctx context.Context, req requirement) []git.ID {
	var ids []git.ID
	if req.source.Version == "" && req.source.Page == "" && r.Seeds[req.name] == nil {
		if id, err := r.library.Repo(req.source.Location).Resolve(ctx, req.source.Ref); err == nil {
			ids = append(ids, id)
		}
	}
	ranges := []string{req.source.Version}
	if r.WantsLatest && r.Policy[req.name] == Move && req.source.Version+req.source.Ref != "" {
		ranges = append(ranges, manifest.Latest)
	}
	for _, version := range slices.DeleteFunc(ranges, func(v string) bool { return v == "" }) {
		if tags, _ := r.matchingTags(ctx, req, version); len(tags) > 0 {
			ids = append(ids, tags[0].Commit)
		}
	}
	return slices.DeleteFunc(ids, func(id git.ID) bool {
		return slices.ContainsFunc(r.locked[req.name], func(c *candidate) bool { return c.Commit == string(id) })
	})
}
