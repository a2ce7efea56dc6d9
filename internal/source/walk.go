package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

const (
	maxLinkHops   = 40
	maxLinkLength = 4096
)

// A layout is a skill's files by blob, with symlinks followed inside git.
type layout struct {
	files      []git.Entry // each named by its path in the skill
	submodules []string
	tree       git.ID // "" if a symlink leaves the folder
}

// A trail is a folder and those above it, from the root down.
type trail []*tree

func (t trail) last() *tree { return t[len(t)-1] }

func (t trail) down(name string) trail { return append(slices.Clip(t), t.last().subtrees[name]) }

type walker struct {
	repo    *Repo
	commit  git.ID
	base    trail // to the skill's folder
	exclude manifest.Globs
	layout
	visited int
}

// layOut walks the skill at the end of base. It fetches only symlinks.
func (r *Repo) layOut(ctx context.Context, commit git.ID, base trail, exclude manifest.Globs) (layout, error) {
	w := walker{repo: r, commit: commit, base: base, exclude: exclude, layout: layout{tree: base.last().id}}
	if err := r.git.FetchBlobs(ctx, symlinks(base.last(), map[*tree]bool{}), commit); err != nil {
		return layout{}, err
	}
	err := w.walk(ctx, base, "", nil)
	return w.layout, err
}

func symlinks(t *tree, seen map[*tree]bool) []git.ID {
	if !t.links || seen[t] {
		return nil
	}
	seen[t] = true
	var ids []git.ID
	for _, e := range t.entries {
		if e.Mode == filemode.Symlink {
			ids = append(ids, e.ID)
		} else if e.Mode == filemode.Dir {
			ids = append(ids, symlinks(t.subtrees[e.Name], seen)...)
		}
	}
	return ids
}

// walk lists the folder at the end of at. open holds the folders that are
// being listed already.
func (w *walker) walk(ctx context.Context, at trail, prefix string, open []*tree) error {
	open = append(open, at.last())
	for _, e := range at.last().entries {
		name := prefix + e.Name
		if w.visited++; w.visited > maxSearchEntries || len(w.files) > skill.MaxFiles {
			return &skill.LimitError{What: "the skill", Limit: "10,000 files"}
		}
		if name != skill.FileName && w.exclude.Match(name) {
			// The id must not depend on what is left out, and these links go unread.
			if e.Mode == filemode.Symlink || e.Mode == filemode.Dir && at.last().subtrees[e.Name].links {
				w.noteEscapes(ctx, at, e)
			}
			continue
		}
		if strings.Contains(e.Name, "/") {
			return fail.New(fail.UnsafePath, "the path %q is not safe: one of its parts holds a slash", name)
		}
		target := at
		switch e.Mode {
		case filemode.Dir:
			target = at.down(e.Name)
		case filemode.Symlink:
			var err error
			if target, e, err = w.follow(ctx, at, e, new(int)); err == nil && e.Mode == filemode.Dir && slices.Contains(open, target.last()) {
				err = badLink("loops")
			}
			if why, ok := errors.AsType[badLink](err); ok {
				return fail.New(fail.UnsafePath, "the symlink %s %s", name, why).
					WithHint(`ask its author to mend it, or write the entry in skills.json with "exclude": [%q]`, name)
			} else if err != nil {
				return err
			}
		}
		switch {
		case e.Mode == filemode.Submodule:
			w.submodules = append(w.submodules, name)
		case e.Mode != filemode.Dir:
			w.files = append(w.files, git.Entry{Name: name, Mode: e.Mode, ID: e.ID})
		case len(open) > skill.MaxDepth:
			return &skill.LimitError{What: name, Limit: "32 folders deep"}
		default:
			if err := w.walk(ctx, target, name+"/", open); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteEscapes follows the symlinks at or below e, only to see if any leaves.
func (w *walker) noteEscapes(ctx context.Context, at trail, e git.Entry) {
	if e.Mode == filemode.Symlink {
		_, _, _ = w.follow(ctx, at, e, new(int))
	} else if e.Mode == filemode.Dir && at.last().subtrees[e.Name].links {
		below := at.down(e.Name)
		for _, inner := range below.last().entries {
			w.noteEscapes(ctx, below, inner)
		}
	}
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
	escapes := badLink(fmt.Sprintf("points outside the repository, to %q", target))
	dangles := badLink(fmt.Sprintf("points to %q, which does not exist", target))
	if path.IsAbs(target) {
		return nil, link, escapes
	}
	e := git.Entry{Mode: filemode.Dir}
	for name := range strings.SplitSeq(target, "/") {
		var ok bool
		switch {
		case e.Mode != filemode.Dir || target == "":
			return nil, link, dangles
		case name == "" || name == ".":
		case name == "..":
			if at = at[:len(at)-1]; len(at) == 0 {
				return nil, link, escapes
			}
			if len(at) < len(w.base) {
				w.tree = ""
			}
		default:
			if e, ok = at.last().entry(name); !ok {
				return nil, link, dangles
			}
			if e.Mode == filemode.Dir {
				at = at.down(name)
			} else if e.Mode == filemode.Symlink {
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

func (s *Snapshot) layOut(ctx context.Context, dir string, exclude manifest.Globs) (layout, error) {
	if !s.Holds(dir) {
		return layout{}, fail.New(fail.SkillNotFound, "%s has no skill at the path %s in commit %s", s.repo, dir, s.Commit.Short())
	}
	base := trail{s.root}
	if dir != "." {
		for name := range strings.SplitSeq(dir, "/") {
			base = base.down(name)
		}
	}
	return s.repo.layOut(ctx, s.Commit, base, exclude)
}

// TreeID returns the id that covers all of the skill at dir, or "" if one of
// its symlinks leaves the folder.
func (s *Snapshot) TreeID(ctx context.Context, dir string) (git.ID, error) {
	if t := s.root.descend(dir); t != nil && !t.links {
		return t.id, nil
	}
	l, err := s.layOut(ctx, dir, manifest.Globs{"*"})
	return l.tree, err
}

// SameSkill reports whether the skill at dir has the same files as the one at
// otherDir in other, apart from those excluded. It fetches only symlinks.
func (s *Snapshot) SameSkill(ctx context.Context, dir string, other *Snapshot, otherDir string, exclude manifest.Globs) bool {
	a, errA := s.layOut(ctx, dir, exclude)
	b, errB := other.layOut(ctx, otherDir, exclude)
	return errA == nil && errB == nil && slices.Equal(a.files, b.files)
}
