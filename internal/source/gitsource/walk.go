package gitsource

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A layout maps a skill's paths to git blobs, with symlinks resolved inside the
// repository.
type layout struct {
	files      []git.Entry // each named by its path in the skill
	submodules []string
	excluded   []string
	selfLinks  []string // symlinks to a folder around them, which are left out
	tree       git.ID   // "" if a symlink leaves the folder
}

type walker struct {
	repo    *Repo
	commit  git.ID
	base    treePath // to the skill's folder
	exclude manifest.Globs
	layout
	steps source.Steps
}

// layOut walks the skill at the end of base. It fetches only symlinks.
func (r *Repo) layOut(ctx context.Context, commit git.ID, base treePath, exclude manifest.Globs) (layout, error) {
	w := walker{repo: r, commit: commit, base: base, exclude: exclude, layout: layout{tree: base.last().id}}
	if err := ctx.Err(); err != nil {
		return layout{}, err
	}
	if err := r.fetchSymlinks(ctx, base.last(), commit); err != nil {
		return layout{}, err
	}
	err := w.walk(ctx, base, "", nil)
	return w.layout, err
}

// walk lists the folder at the end of at. open holds the folders around it, by
// which a symlink loop is detected.
func (w *walker) walk(ctx context.Context, at treePath, prefix string, open []*tree) error {
	open = append(open, at.last())
	for _, e := range at.last().entries {
		name := prefix + e.Name
		if err := w.steps.Take(name); err != nil {
			return err
		}
		var err error
		if name != skill.FileName && w.exclude.Match(name) {
			w.noteExcluded(at.last(), e, name)
			// The content ID must not depend on what is excluded.
			err = w.noteEscapes(ctx, at, e)
		} else {
			err = w.add(ctx, at, e, name, open)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// noteExcluded lists the files at or below the entry e of t, up to the limit.
func (w *walker) noteExcluded(t *tree, e git.Entry, name string) {
	if e.Mode != filemode.Dir {
		w.excluded = append(w.excluded, name)
		return
	}
	for _, inner := range t.subtrees[e.Name].entries {
		if len(w.excluded) >= skill.MaxFiles {
			return
		}
		w.noteExcluded(t.subtrees[e.Name], inner, name+"/"+inner.Name)
	}
}

// add lists the entry e of the folder at, under the path name. It follows a symlink.
func (w *walker) add(ctx context.Context, at treePath, e git.Entry, name string, open []*tree) (err error) {
	if err := checkName(e.Name); err != nil {
		return source.UnsafePath(fmt.Errorf("the path %.300q is not safe: %w", name, err))
	}
	switch e.Mode {
	case filemode.Dir:
		at = at.down(e.Name)
	case filemode.Symlink:
		from := at
		if at, e, err = w.follow(ctx, at, e, new(int)); err == nil && e.Mode == filemode.Dir && slices.Contains(open, at.last()) {
			if at.startsWith(w.base) && from.startsWith(at) && len(w.selfLinks) < skill.MaxFiles {
				w.selfLinks = append(w.selfLinks, name)
				return nil
			}
			err = source.BadLink("loops")
		}
		if why, ok := errors.AsType[source.BadLink](err); ok {
			return why.At(name)
		} else if err != nil {
			return err
		}
	}
	switch {
	case len(w.files)+len(w.submodules) >= skill.MaxFiles && e.Mode != filemode.Dir:
		return skill.ErrTooManyFiles
	case e.Mode == filemode.Submodule:
		w.submodules = append(w.submodules, name)
	case e.Mode != filemode.Dir:
		w.files = append(w.files, git.Entry{Name: name, Mode: e.Mode, ID: e.ID})
	case len(open) > skill.MaxDepth:
		return &skill.LimitError{What: name, Limit: "32 folders deep"}
	default:
		return w.walk(ctx, at, name+"/", open)
	}
	return nil
}

// checkName reports why the name of a tree's entry is not one safe path element.
func checkName(name string) error {
	if strings.Contains(name, "/") {
		return errors.New("one of its parts holds a slash")
	}
	return skill.CheckPath(name)
}

func (s *Snapshot) layOut(ctx context.Context, dir string, exclude manifest.Globs) (layout, error) {
	if !s.Has(dir) {
		return layout{}, diag.New(diag.SkillNotFound, "%s has no skill at the path %s in commit %s", s.repo, dir, s.commit.Short())
	}
	return s.repo.layOut(ctx, s.commit, s.root.pathTo(dir), exclude)
}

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

// noteEscapes follows the symlinks at or below e, to find out whether any
// leaves the skill's folder.
func (w *walker) noteEscapes(ctx context.Context, at treePath, e git.Entry) error {
	if e.Mode == filemode.Symlink {
		_, _, err := w.follow(ctx, at, e, new(int))
		if _, bad := errors.AsType[source.BadLink](err); !bad {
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

// follow resolves a symlink in the folder at, as a filesystem would. If it
// leads to a folder, the returned treePath ends there.
func (w *walker) follow(ctx context.Context, at treePath, link git.Entry, hops *int) (treePath, git.Entry, error) {
	if *hops++; *hops > maxLinkHops {
		return nil, link, source.BadLink("loops")
	}
	target, err := w.readLink(ctx, link)
	if err != nil {
		return nil, link, err
	}
	escapes := func() error { return source.BadLink(fmt.Sprintf("points outside the repository, to %q", target)) }
	dangles := func() error { return source.BadLink(fmt.Sprintf("points to %q, which does not exist", target)) }
	if path.IsAbs(target) {
		return nil, link, escapes()
	}
	e := git.Entry{Mode: filemode.Dir}
	for name := range strings.SplitSeq(target, "/") {
		if err := w.steps.Take(name); err != nil {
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
		return "", source.BadLink("is too long to be a path")
	}
	target, err := io.ReadAll(r)
	return string(target), err
}
