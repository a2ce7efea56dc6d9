package gitsource

import (
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/internal/plugin"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A tree is a git tree, with totals for everything below it. The totals are
// computed once for each id, so a tree that repeats itself is cheap to measure.
type tree struct {
	id       git.ID
	entries  []git.Entry // sorted by name
	subtrees map[string]*tree
	licenses []git.Entry // the entries that are licence files
	size     int         // entries, at any depth
	height   int         // folders
	notable  bool        // holds a SKILL.md in any letter case, a submodule or a plugin
	links    bool        // holds a symlink
}

func (t *tree) entry(name string) (git.Entry, bool) {
	if i, ok := slices.BinarySearchFunc(t.entries, name, func(e git.Entry, name string) int { return strings.Compare(e.Name, name) }); ok {
		return t.entries[i], true
	}
	return git.Entry{}, false
}

// A treePath is a folder and its parents, starting at the root.
type treePath []*tree

func (t treePath) last() *tree { return t[len(t)-1] }

func (t treePath) down(name string) treePath { return append(slices.Clip(t), t.last().subtrees[name]) }

// startsWith reports whether t is the folder other, or lies below it.
func (t treePath) startsWith(other treePath) bool {
	return len(t) >= len(other) && slices.Equal(t[:len(other)], other)
}

// pathTo returns the treePath of the folder at dir, or nil. It does not follow
// symlinks.
func (t *tree) pathTo(dir string) treePath {
	at := treePath{t}
	if dir == "." {
		return at
	}
	for name := range strings.SplitSeq(dir, "/") {
		if at = at.down(name); at.last() == nil {
			return nil
		}
	}
	return at
}

// descend returns the folder at dir, or nil.
func (t *tree) descend(dir string) *tree {
	if at := t.pathTo(dir); at != nil {
		return at.last()
	}
	return nil
}

// find returns the entry at a path below t. It does not follow symlinks.
func (t *tree) find(name string) (git.Entry, bool) {
	if parent := t.descend(path.Dir(name)); parent != nil {
		return parent.entry(path.Base(name))
	}
	return git.Entry{}, false
}

func (r *Repo) tree(id git.ID) (*tree, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.loadTree(id, source.MaxEntries, source.MaxDepth)
}

// loadTree loads a tree of at most room entries and depth levels.
func (r *Repo) loadTree(id git.ID, room, depth int) (*tree, error) {
	t, known := r.trees[id]
	if !known {
		entries, err := r.git.Tree(id)
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(entries, func(a, b git.Entry) int { return strings.Compare(a.Name, b.Name) })
		t = &tree{id: id, entries: entries, size: len(entries)}
	}
	switch {
	case t.size > room:
		return nil, &skill.LimitError{What: r.String(), Limit: "2,000,000 tree entries"}
	case t.height > depth:
		return nil, &skill.LimitError{What: r.String(), Limit: "256 folders deep"}
	case known:
		return t, nil
	}
	for _, e := range t.entries {
		t.notable = t.notable || strings.EqualFold(e.Name, skill.FileName) || e.Mode == filemode.Submodule || plugin.IsManifestFolder(e.Name)
		t.links = t.links || e.Mode == filemode.Symlink
		if (e.IsFile() || e.Mode == filemode.Symlink) && license.IsFile(e.Name) {
			t.licenses = append(t.licenses, e)
		}
		if e.Mode != filemode.Dir {
			continue
		}
		if t.subtrees[e.Name] != nil {
			return nil, diag.New(diag.UnsafePath, "%s has a malformed tree: the folder %q is in it twice", r, e.Name)
		}
		sub, err := r.loadTree(e.ID, room-t.size, depth-1)
		if err != nil {
			return nil, err
		}
		t.add(e.Name, sub)
	}
	r.trees[id] = t
	return t, nil
}

func (t *tree) add(name string, sub *tree) {
	if t.subtrees == nil {
		t.subtrees = map[string]*tree{}
	}
	t.subtrees[name] = sub
	t.size, t.height = t.size+sub.size, max(t.height, sub.height+1)
	t.notable, t.links = t.notable || sub.notable, t.links || sub.links
}
