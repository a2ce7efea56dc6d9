package source

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
	"github.com/skillpm/skillpm/pkg/suggest"
)

const (
	maxSearchEntries = 2_000_000
	maxSearchDepth   = 256
	maxSkills        = 50_000
	maxListingSize   = 128 << 20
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
		return "", fail.New(fail.RefNotFound, "%s is an empty repository", r).WithHint("push a commit to it first")
	}
	return "", fail.New(fail.RefNotFound, "%s has no default branch", r).WithHint("name a ref, as in SOURCE#%s", refs.Names()[0])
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
	return fail.New(fail.RefNotFound, "%s has no branch, tag or commit named %s", r, ref).
		WithDetails("it has: " + Abridge(suggest.Nearest(ref, refs.Names()), 10)).WithHint("use one of those after #, or a range after @")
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
	_, err = r.Resolve(ctx, ref)
	return ref, strings.Join(parts[n:], "/"), err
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

// A tree is a git tree, and what lies anywhere below it. Each is summed up
// once, so that a tree which repeats itself is measured without being walked.
type tree struct {
	id       git.ID
	entries  []git.Entry
	subtrees map[string]*tree
	size     int  // entries, at any depth
	height   int  // folders
	notable  bool // holds a SKILL.md, or something like one
	links    bool // holds a symlink
}

func (t *tree) entry(name string) (git.Entry, bool) {
	if i := slices.IndexFunc(t.entries, func(e git.Entry) bool { return e.Name == name }); i >= 0 {
		return t.entries[i], true
	}
	return git.Entry{}, false
}

// descend returns the folder at dir, without following symlinks.
func (t *tree) descend(dir string) *tree {
	if dir != "." {
		for name := range strings.SplitSeq(dir, "/") {
			if t = t.subtrees[name]; t == nil {
				return nil
			}
		}
	}
	return t
}

func (r *Repo) tree(id git.ID) (*tree, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.loadTree(id, 0)
}

func (r *Repo) loadTree(id git.ID, depth int) (*tree, error) {
	if t := r.trees[id]; t != nil {
		return t, nil
	}
	tooDeep := &skill.LimitError{What: r.String(), Limit: fmt.Sprint(maxSearchDepth, " folders deep")}
	if depth > maxSearchDepth {
		return nil, tooDeep
	}
	entries, err := r.git.Tree(id)
	if err != nil {
		return nil, err
	}
	t := &tree{id: id, entries: entries, size: len(entries)}
	for _, e := range entries {
		t.notable = t.notable || strings.EqualFold(e.Name, skill.FileName) || e.Mode == filemode.Submodule
		t.links = t.links || e.Mode == filemode.Symlink
		if e.Mode != filemode.Dir {
			continue
		}
		sub, err := r.loadTree(e.ID, depth+1)
		if err != nil {
			return nil, err
		}
		if t.subtrees == nil {
			t.subtrees = map[string]*tree{}
		}
		if t.subtrees[e.Name] != nil {
			return nil, fail.New(fail.UnsafePath, "%s has a malformed tree: the folder %q is in it twice", r, e.Name)
		}
		t.subtrees[e.Name] = sub
		t.size, t.height = t.size+sub.size, max(t.height, sub.height+1)
		t.notable, t.links = t.notable || sub.notable, t.links || sub.links
	}
	switch {
	case t.size > maxSearchEntries:
		return nil, &skill.LimitError{What: r.String(), Limit: "2,000,000 tree entries"}
	case t.height > maxSearchDepth:
		return nil, tooDeep
	}
	r.trees[id] = t
	return t, nil
}
