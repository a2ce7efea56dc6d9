// Package gitsource reads skills from a git repository. It fetches commits and
// trees to find them, and a file only when that is needed.
package gitsource

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/text/suggest"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A Repo is a git repository as a [source.Source]. A revision is a commit, a
// label is a tag, and a skill's content ID is the id of its tree.
type Repo struct {
	location manifest.Location
	name     string
	git      *git.Repo

	mu        sync.Mutex
	trees     map[git.ID]*tree
	snapshots map[git.ID]*Snapshot
	releases  source.Releases
}

var _ interface {
	source.Source
	source.Prefetcher
	source.Dater
	source.Rewinder
	source.Logger
	source.PageSplitter
} = (*Repo)(nil)

// New returns the repository at location. A local one is relative to the folder root.
func New(client *git.Client, location manifest.Location, root string) *Repo {
	remote := string(location)
	if location.IsLocal() {
		remote = location.Abs(root)
	}
	return &Repo{
		location: location, name: manifest.Location(filepath.ToSlash(remote)).Name(), git: client.Open(remote),
		trees: map[git.ID]*tree{}, snapshots: map[git.ID]*Snapshot{},
	}
}

// IsRepository reports whether the local path is a bundle or a bare repository,
// which can only be read through git.
func IsRepository(path string) bool {
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(path, name))
		return err == nil
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return strings.HasSuffix(path, ".bundle")
	}
	return exists("HEAD") && exists("objects") && exists("refs")
}

func (r *Repo) String() string { return string(r.location.Short()) }

// Location implements [source.Source].
func (r *Repo) Location() manifest.Location { return r.location }

// Name implements [source.Source].
func (r *Repo) Name() string { return r.name }

// Versioned implements [source.Source].
func (r *Repo) Versioned() bool { return true }

// Stat resolves a tag, a branch or a commit id. The empty ref is the default branch.
func (r *Repo) Stat(ctx context.Context, ref string) (source.Revision, error) {
	if id := git.ID(strings.ToLower(ref)); id.Valid() {
		return source.Revision{ID: source.ID(id)}, nil
	}
	refs, err := r.git.Refs(ctx)
	if err != nil {
		return source.Revision{}, err
	}
	if ref == "" {
		return r.head(refs)
	}
	if tag := strings.TrimPrefix(ref, "refs/tags/"); refs.Tags[tag] != "" {
		return tagRevision(tag, refs.Tags[tag]), nil
	}
	id, ok, err := r.git.Resolve(ctx, ref)
	if err == nil && !ok {
		err = diag.New(diag.RefNotFound, "%s has no branch, tag or commit named %s", r, ref).
			WithDetails("it has: " + diag.Abridge(suggest.Nearest(ref, refs.Names()), 10)).WithHint("use one of those after #, or a range after @")
	}
	return source.Revision{ID: source.ID(id)}, err
}

func (r *Repo) head(refs *git.Refs) (source.Revision, error) {
	switch {
	case refs.Head != "":
		return source.Revision{ID: source.ID(refs.Head)}, nil
	case len(refs.Names()) == 0:
		return source.Revision{}, diag.New(diag.RefNotFound, "%s is an empty repository", r).WithHint("push a commit to it first")
	}
	return source.Revision{}, diag.New(diag.RefNotFound, "%s has no default branch", r).WithHint("name a ref, as in SOURCE#%s", refs.Names()[0])
}

// Releases lists the tags that hold a version.
func (r *Repo) Releases(ctx context.Context) (source.Releases, error) {
	refs, err := r.git.Refs(ctx)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.releases == nil {
		var revisions []source.Revision
		for tag, commit := range refs.Tags {
			if rev := tagRevision(tag, commit); rev.Version != nil {
				revisions = append(revisions, rev)
			}
		}
		r.releases = source.NewReleases(revisions)
	}
	return r.releases, nil
}

func tagRevision(tag string, commit git.ID) source.Revision {
	family, version := parseTag(tag)
	return source.Revision{ID: source.ID(commit), Label: tag, Version: version, Family: family}
}

// parseTag reads v1.2.0 and 1.2.0, which have no family, and name-v1.2.0,
// name--v1.2.0, name/v1.2.0 and name@1.2.0.
func parseTag(name string) (family string, version *semver.Version) {
	strict := func(text string) *semver.Version {
		v, _ := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
		return v
	}
	if v := strict(name); v != nil {
		return "", v
	}
	for i := 1; i < len(name); i++ {
		if rest := name[i+1:]; name[i] == '@' || (name[i] == '-' || name[i] == '/') && strings.HasPrefix(rest, "v") {
			if family, v := strings.TrimSuffix(name[:i], "-"), strict(rest); v != nil && family != "" {
				return family, v
			}
		}
	}
	return "", nil
}

// SplitPage divides a web page's REF/PATH at the longest ref that exists.
func (r *Repo) SplitPage(ctx context.Context, page string) (ref, path string, err error) {
	refs, err := r.git.Refs(ctx)
	if err != nil {
		return "", "", err
	}
	parts := strings.Split(page, "/")
	n := len(parts)
	for ; n > 1; n-- {
		if _, ok := refs.Lookup(strings.Join(parts[:n], "/")); ok {
			break
		}
	}
	ref = strings.Join(parts[:n], "/")
	if path, err = manifest.CleanPath(strings.Join(parts[n:], "/")); err == nil {
		_, err = r.Stat(ctx, ref)
	}
	return ref, path, err
}

func convert[To, From ~string](ids []From) []To {
	converted := make([]To, len(ids))
	for i, id := range ids {
		converted[i] = To(id)
	}
	return converted
}
