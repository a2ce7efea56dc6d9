package archive

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/once"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Tree holds the files of an archive, and is its [source.Snapshot]. It is
// safe for concurrent use once it has been filled.
type Tree struct {
	source.AtCurrent
	where, rootName string
	root            *node
	entries         int

	listing  source.ListingMemo
	licenses once.Map[*node, skill.Files]
}

// A node is a file, a folder or a symlink.
type node struct {
	kind     nodeKind
	file     skill.File
	sum      [sha256.Size]byte
	children map[string]*node
	target   string
}

type nodeKind int

const (
	regular nodeKind = iota
	folder
	symlink
)

func newFolder() *node { return &node{kind: folder, children: map[string]*node{}} }

func (n *node) names() []string { return slices.Sorted(maps.Keys(n.children)) }

// NewTree returns an empty Tree. Its arguments are as for [Unpack].
func NewTree(where, rootName string) *Tree {
	return &Tree{where: where, rootName: rootName, root: newFolder()}
}

// AddFile adds a regular file, whose content has the given SHA-256.
func (t *Tree) AddFile(file skill.File, sum [sha256.Size]byte) error {
	return t.add(file.Path, &node{file: file, sum: sum})
}

// add puts n at name. It refuses a name that leaves the archive or is taken.
// The other rules for paths apply to each skill's files, so they can be
// satisfied by excluding a file.
func (t *Tree) add(name string, n *node) error {
	parts := slices.DeleteFunc(strings.Split(name, "/"), func(part string) bool { return part == "" || part == "." })
	t.entries++
	switch {
	case strings.HasPrefix(name, "/"), len(name) > 2 && name[1:3] == ":/":
		return t.refuse(name, "it is absolute")
	case slices.Contains(parts, ".."):
		return t.refuse(name, `it holds ".."`)
	case len(name) > maxPathLength, len(n.target) > maxPathLength:
		return &skill.LimitError{What: "a path in " + t.where, Limit: "4,096 bytes"}
	case len(parts) > source.MaxDepth:
		return &skill.LimitError{What: t.where, Limit: "256 folders deep"}
	case t.entries > maxEntries:
		return &skill.LimitError{What: t.where, Limit: "200,000 files and folders"}
	case slices.ContainsFunc(parts, func(part string) bool { return part == "__MACOSX" || strings.HasPrefix(part, "._") }):
		return nil
	}
	at := t.root
	for i, part := range parts {
		if at.kind != folder {
			return t.refuse(name, "it lies below a file or a symlink")
		}
		switch {
		case at.children[part] != nil:
		case i == len(parts)-1:
			at.children[part] = n
			return nil
		default:
			at.children[part] = newFolder()
			t.entries++
		}
		at = at.children[part]
	}
	if at.kind != folder || n.kind != folder {
		return t.refuse(name, "it is there twice")
	}
	return nil
}

func (t *Tree) refuse(name, why string) error {
	return diag.New(diag.UnsafePath, "the path %.300q in %s is not safe: %s", name, t.where, why).WithHint("ask its author to fix it")
}

// stripWrapper makes the root's only folder the root, if nothing lies beside it.
func (t *Tree) stripWrapper() {
	names := slices.DeleteFunc(t.root.names(), skill.IsToolCache)
	if len(names) == 1 && t.root.children[names[0]].kind == folder {
		t.root = t.root.children[names[0]]
	}
}

// pathTo returns the folder at dir and its parents, starting at the root, or
// nil. It does not follow symlinks.
func (t *Tree) pathTo(dir string) []*node {
	at := []*node{t.root}
	if dir == "." {
		return at
	}
	for name := range strings.SplitSeq(dir, "/") {
		next := last(at).children[name]
		if next == nil || next.kind != folder {
			return nil
		}
		at = append(at, next)
	}
	return at
}

func last(folders []*node) *node { return folders[len(folders)-1] }
