package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillpm/skillpm/internal/git"
)

const (
	maxLinkHops   = 40
	maxLinkLength = 4096
)

// symlinks lists the blobs of the symlinks below t.
func symlinks(t *tree, seen map[*tree]bool) []git.ID {
	if !t.links || seen[t] {
		return nil
	}
	seen[t] = true
	var ids []git.ID
	for _, e := range t.entries {
		switch e.Mode {
		case filemode.Symlink:
			ids = append(ids, e.ID)
		case filemode.Dir:
			ids = append(ids, symlinks(t.subtrees[e.Name], seen)...)
		}
	}
	return ids
}

// noteEscapes follows the symlinks at or below e, only to see if any leaves.
func (w *walker) noteEscapes(ctx context.Context, at trail, e git.Entry) error {
	if e.Mode == filemode.Symlink {
		_, _, err := w.follow(ctx, at, e, new(int))
		if _, bad := errors.AsType[badLink](err); !bad {
			return err
		}
	} else if e.Mode == filemode.Dir && at.last().subtrees[e.Name].links {
		below := at.down(e.Name)
		for _, inner := range below.last().entries {
			if err := w.noteEscapes(ctx, below, inner); err != nil {
				return err
			}
		}
	}
	return nil
}

// A badLink says what is wrong with a symlink.
type badLink string

func (b badLink) Error() string { return string(b) }

// follow resolves a symlink in the folder at, as a filesystem would. If it
// leads to a folder, the returned trail ends there.
func (w *walker) follow(ctx context.Context, at trail, link git.Entry, hops *int) (trail, git.Entry, error) {
	if *hops++; *hops > maxLinkHops {
		return nil, link, badLink("loops")
	}
	target, err := w.readLink(ctx, link)
	if err != nil {
		return nil, link, err
	}
	escapes := func() error { return badLink(fmt.Sprintf("points outside the repository, to %q", target)) }
	dangles := func() error { return badLink(fmt.Sprintf("points to %q, which does not exist", target)) }
	if path.IsAbs(target) {
		return nil, link, escapes()
	}
	e := git.Entry{Mode: filemode.Dir}
	for name := range strings.SplitSeq(target, "/") {
		if err := w.steps.take(name); err != nil {
			return nil, link, err
		}
		var ok bool
		switch {
		case e.Mode != filemode.Dir || target == "":
			return nil, link, dangles()
		case name == "" || name == ".":
		case name == "..":
			if at = at[:len(at)-1]; len(at) == 0 {
				return nil, link, escapes()
			}
			if len(at) < len(w.base) {
				w.tree = ""
			}
		default:
			if e, ok = at.last().entry(name); !ok {
				return nil, link, dangles()
			}
			switch e.Mode {
			case filemode.Dir:
				at = at.down(name)
			case filemode.Symlink:
				if at, e, err = w.follow(ctx, at, e, hops); err != nil {
					return nil, link, err
				}
			}
		}
	}
	return at, e, nil
}

func (w *walker) readLink(ctx context.Context, link git.Entry) (string, error) {
	if err := w.repo.git.FetchBlobs(ctx, []git.ID{link.ID}, w.commit); err != nil {
		return "", err
	}
	r, err := w.repo.git.Blob(link.ID)
	if err != nil {
		return "", err
	}
	if r.Size() > maxLinkLength {
		return "", badLink("is too long to be a path")
	}
	target, err := io.ReadAll(r)
	return string(target), err
}
