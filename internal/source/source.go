// Package source defines where skills come from.
//
// Each kind of source is a subpackage that implements [Source]. The hash check,
// the cache, approval, patches and updates all work through that interface, so
// no other package needs to know a source's kind.
package source

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Source provides the skills at one location. It is safe for concurrent use,
// and remembers what it has fetched.
type Source interface {
	// Location returns the location as the lock records it.
	Location() manifest.Location
	// Name returns the name of a skill at the source's root.
	Name() string
	// Versioned reports whether a lock pins the source's skills, by revision or
	// by content ID. One that it does not, a local folder, is read again each time.
	Versioned() bool

	// Releases lists the revisions that have a version.
	Releases(ctx context.Context) (Releases, error)
	// Stat resolves a ref. The empty ref is the source's default. If the ref
	// is a label, the Revision has that Label.
	Stat(ctx context.Context, ref string) (Revision, error)
	// Open returns the source at one revision.
	Open(ctx context.Context, id ID) (Snapshot, error)
	// Fetch gets the files of several skills, in as few requests as it can.
	// Each succeeds or fails alone. The caller verifies the hashes.
	Fetch(ctx context.Context, requests []Request) []Content
}

// An Opener returns the Source for a manifest's entry. It does no network I/O.
type Opener func(manifest.Source) Source

// Of returns the source of a locked entry.
func (open Opener) Of(e lockfile.Entry) Source {
	spec := manifest.Source{Location: e.Source, Type: e.Type, Ref: e.Commit}
	if e.Requested != nil {
		spec.Plugin = manifest.Plugin{Name: e.Requested.Plugin, Marketplace: e.Requested.Marketplace}
	}
	return open(spec)
}

// An Identifier finds out the type of a location that has none on record. It may use the network.
type Identifier func(context.Context, manifest.Location) (manifest.Type, error)

// An ID identifies a revision, or the content of a skill. Only its source can
// interpret it. For git it is a commit or a tree. A digest starts with "sha256:".
type ID string

// Short abbreviates id for messages.
func (id ID) Short() string {
	digits := strings.TrimPrefix(string(id), "sha256:")
	return digits[:min(len(digits), 12)]
}

// IsNamedBy reports whether ref is id, or an abbreviation of it.
func (id ID) IsNamedBy(ref string) bool {
	return len(ref) >= 7 && strings.HasPrefix(string(id), strings.ToLower(ref))
}

// A Revision is one state of a source.
type Revision struct {
	ID      ID
	Label   string          // a name that the publisher gave it, such as a git tag
	Version *semver.Version // the label's version, if it has one
	Family  string          // the skill that the version belongs to; "" for all of them
}

// IsStable reports whether a release is not a pre-release.
func (r Revision) IsStable() bool { return r.Version.Prerelease() == "" }

// Releases holds a source's releases by family, highest first.
type Releases map[string][]Revision

// NewReleases sorts revisions, which all have a version, into families.
func NewReleases(revisions []Revision) Releases {
	releases := Releases{}
	for _, r := range sortReleases(slices.Clone(revisions)) {
		releases[r.Family] = append(releases[r.Family], r)
	}
	return releases
}

func sortReleases(revisions []Revision) []Revision {
	slices.SortFunc(revisions, func(a, b Revision) int {
		return cmp.Or(b.Version.Compare(a.Version), strings.Compare(b.Label, a.Label))
	})
	return revisions
}

// Of lists the releases of the skill that goes by any of names, highest first.
// If it has none of its own, they are those of the whole source, and own is false.
func (r Releases) Of(names ...string) (releases []Revision, own bool) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if name != "" {
			releases = append(releases, r[name]...)
		}
	}
	if len(releases) == 0 {
		return r[""], false
	}
	return sortReleases(releases), true
}

// HasFamilies reports whether any skill has releases of its own.
func (r Releases) HasFamilies() bool { return len(r) > 1 || len(r) == 1 && r[""] == nil }

// RevisionOf returns the revision at spec's ref, or the highest release in its range.
func RevisionOf(ctx context.Context, src Source, spec manifest.Source) (Revision, error) {
	if spec.Version == "" {
		return src.Stat(ctx, spec.Ref)
	}
	versions, _ := manifest.ParseRange(spec.Version) // ParseSource has checked it
	all, err := src.Releases(ctx)
	if err != nil {
		return Revision{}, err
	}
	releases, _ := all.Of()
	i := slices.IndexFunc(releases, func(rev Revision) bool { return versions.Check(rev.Version) })
	if i < 0 {
		return Revision{}, diag.New(diag.NoVersion, "no release of %s matches %s", spec.Location, spec.Version)
	}
	return releases[i], nil
}

// A Snapshot is a source at one revision. A path is the slash-separated path
// of a skill's folder, and is "." for the root.
type Snapshot interface {
	ID() ID
	// Time returns when the revision was made.
	Time() time.Time
	// PseudoVersion returns the version of the revision when it has no label.
	PseudoVersion() string

	// Has reports whether there is a skill at path.
	Has(path string) bool
	// Skill returns the skill at path, without listing the others.
	Skill(ctx context.Context, path string) (Skill, error)
	// List finds every skill, at any depth.
	List(ctx context.Context) (Listing, error)

	// ContentID returns an ID for the files of the skill at path. Equal IDs
	// mean equal files, with those in Git LFS compared by their pointers. It is empty if the source has no such ID.
	ContentID(ctx context.Context, path string) (ID, error)
	// Same reports whether the skill at path is known to have the same files
	// in other, apart from excluded ones. It does not download them.
	Same(ctx context.Context, path string, other Snapshot, exclude manifest.Globs) bool
}

// A Request names the files of one skill.
type Request struct {
	Revision ID
	Path     string
	Exclude  manifest.Globs
	// ContentID, if set, is trusted to be that of Path at Revision. That may
	// save a request, and is safe because the caller verifies the hash.
	ContentID ID
	// URL, if set, is where an earlier Content with that ContentID came from.
	URL string
	// IsLocked, if set, reports whether files are the ones that a lock pins. If
	// it accepts Git LFS pointers, the source does not replace them.
	IsLocked func(files skill.Files) bool
}

// Content is a skill's files as its source has them, less the excluded ones.
type Content struct {
	Files     skill.Files
	ContentID ID
	URL       string // for the lock, if it saves the source a request later
	// Excluded lists the files that were left out. It stops at [skill.MaxFiles].
	Excluded []string
	Warnings []string // about anything else that Files lacks
	Err      error
}

// maxSources is how many sources are fetched from at once.
const maxSources = 16

// Group divides items by their source, and keeps their order.
func Group[T any](items []T, sourceOf func(T) Source) map[Source][]T {
	groups := map[Source][]T{}
	for _, item := range items {
		src := sourceOf(item)
		groups[src] = append(groups[src], item)
	}
	return groups
}

// ForEach groups items by their source, and calls work for the groups in parallel.
func ForEach[T any](items []T, sourceOf func(T) Source, work func(Source, []T)) {
	groups := Group(items, sourceOf)
	sources := slices.Collect(maps.Keys(groups))
	parallel.Wait(len(sources), maxSources, func(i int) { work(sources[i], groups[sources[i]]) })
}
