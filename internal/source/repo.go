package source

import (
	"context"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/text/suggest"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A Repo is a git repository as a source of skills. It is safe for concurrent
// use.
type Repo struct {
	Location manifest.Location
	git      *git.Repo

	mu        sync.Mutex
	trees     map[git.ID]*tree
	snapshots map[git.ID]*Snapshot
	families  map[string][]Tag
}

// NewRepo returns the source at location, which remote reaches.
func NewRepo(location manifest.Location, remote *git.Repo) *Repo {
	return &Repo{Location: location, git: remote, trees: map[git.ID]*tree{}, snapshots: map[git.ID]*Snapshot{}}
}

func (r *Repo) String() string { return string(r.Location.Short()) }

// Head returns the default branch's commit.
func (r *Repo) Head(ctx context.Context) (git.ID, error) {
	refs, err := r.git.Refs(ctx)
	switch {
	case err != nil:
		return "", err
	case refs.Head != "":
		return refs.Head, nil
	case len(refs.Names()) == 0:
		return "", diag.New(diag.RefNotFound, "%s is an empty repository", r).WithHint("push a commit to it first")
	}
	return "", diag.New(diag.RefNotFound, "%s has no default branch", r).WithHint("name a ref, as in SOURCE#%s", refs.Names()[0])
}

// Resolve returns the commit of a branch, a tag or a commit id, or of the
// default branch if ref is empty.
func (r *Repo) Resolve(ctx context.Context, ref string) (git.ID, error) {
	if ref == "" {
		return r.Head(ctx)
	}
	id, ok, err := r.git.Resolve(ctx, ref)
	if err != nil || ok {
		return id, err
	}
	return "", r.noSuchRef(ctx, ref)
}

func (r *Repo) noSuchRef(ctx context.Context, ref string) error {
	refs, err := r.git.Refs(ctx)
	if err != nil {
		return err
	}
	return diag.New(diag.RefNotFound, "%s has no branch, tag or commit named %s", r, ref).
		WithDetails("it has: " + diag.Abridge(suggest.Nearest(ref, refs.Names()), 10)).WithHint("use one of those after #, or a range after @")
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
		_, err = r.Resolve(ctx, ref)
	}
	return ref, path, err
}

// History lists, newest first, the commits behind tip or, if tip is empty,
// behind any branch or tag.
func (r *Repo) History(ctx context.Context, tip git.ID, withTrees bool) ([]git.ID, error) {
	refs, err := r.git.Refs(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.git.FetchHistory(ctx, withTrees); err != nil {
		return nil, err
	}
	if tip == "" {
		return r.git.Ancestors(ctx, refs.Tips()...)
	}
	return r.git.Ancestors(ctx, tip)
}

// IsAncestor reports whether commit is of, or lies behind it.
func (r *Repo) IsAncestor(ctx context.Context, commit, of git.ID) (bool, error) {
	return r.git.IsAncestor(ctx, commit, of)
}

// Filters reports whether every commit so far has come without its files.
func (r *Repo) Filters() bool { return r.git.Filters() }

// Prefetch gets several commits in one request and, if they are to be
// searched, their SKILL.md files in one more.
func (r *Repo) Prefetch(ctx context.Context, commits []git.ID, search bool) error {
	if err := r.git.FetchCommits(ctx, commits...); err != nil || !search {
		return err
	}
	var blobs []git.ID
	for _, commit := range commits {
		s, err := r.At(ctx, commit)
		if err != nil {
			return err
		}
		found, err := s.search()
		if err != nil {
			return err
		}
		blobs = append(blobs, found.blobs()...)
	}
	return r.git.FetchBlobs(ctx, blobs, commits...)
}
