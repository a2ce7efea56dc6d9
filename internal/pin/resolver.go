package pin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/resolve"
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

	auditing bool // it remakes locked entries, and does not choose new ones
	library  *Library
	locked   map[string][]*candidate // best first; two after a merge conflict

	mu         sync.Mutex
	candidates map[candidateKey]*candidate
	hints      map[string]string // where a skill that is being added was found
	vanished   map[string]error
	insisted   *candidate // the only candidate for its name, while HeldBack asks why it lost
}

// A Seed is a skill's folder in one commit.
type Seed struct {
	Commit git.ID
	Path   string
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
// *diag.Error that names the skills at fault.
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
			return nil, diag.About(name, diag.New(diag.Conflict, "it is needed along with %s, whose name differs only in letter case", other))
		}
		folded[skill.Fold(name)] = name
	}
	return chosen, nil
}
