package linter

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/skillpm/skillpm/internal/source/dirsource"
)

// An indexTree is git's index as a [dirsource.Tree]. It is fastest for entries
// that are loaded already. It is not safe for concurrent use.
type indexTree struct {
	*index
	ctx context.Context //nolint:containedctx // it lives for one call of readStaged
	all []string
}

func (t *indexTree) Names(dir string) ([]string, error) {
	if dir == "." && t.all != nil {
		return t.all, nil
	}
	var names []string
	for _, e := range t.below(dir) {
		names = append(names, e.path)
	}
	if dir == "." {
		t.all = names
	}
	return names, nil
}

func (t *indexTree) Entry(name string) (dirsource.Entry, error) {
	e, _ := t.find(name)
	if e.isLink() {
		return dirsource.Entry{Link: name}, nil
	}
	err := t.load(t.ctx, []indexEntry{e})
	return dirsource.Entry{File: new(t.file(t.ctx, e))}, err
}

// Resolve follows symlinks as a filesystem would, and then loads what they lead to.
func (t *indexTree) Resolve(name string) (string, error) {
	const maxHops = 40
	at, hops := ".", 0
	for rest := name; rest != ""; {
		var element string
		element, rest, _ = strings.Cut(rest, "/")
		next := path.Join(at, element)
		e, isEntry := t.find(next)
		switch {
		case next == "..":
			return "", dirsource.Escapes
		case isEntry && e.isLink():
			if err := t.load(t.ctx, []indexEntry{e}); err != nil {
				return "", fmt.Errorf("cannot read the staged link %s: %w", next, err)
			}
			target := string(t.small[e.id])
			if path.IsAbs(target) {
				return "", dirsource.IsAbsolute
			} else if hops++; hops > maxHops || target == "" {
				return "", dirsource.Dangles
			}
			rest = target + "/" + rest
		case isEntry && rest == "", t.isFolder(next):
			at = next
		default:
			return "", dirsource.Dangles
		}
	}
	if strings.HasPrefix(name, strings.TrimPrefix(at+"/", "./")) {
		return at, nil // the reader does not enter a folder around the link
	}
	return at, t.load(t.ctx, t.below(at))
}

func (t *indexTree) isFolder(dir string) bool {
	i, _ := t.search(dir + "/")
	return dir == "." || i < len(t.entries) && strings.HasPrefix(t.entries[i].path, dir+"/")
}
