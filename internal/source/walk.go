package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A layout is a skill's files by blob, with symlinks followed inside git.
type layout struct {
	files      []git.Entry // each named by its path in the skill
	submodules []string
	tree       git.ID // "" if a symlink leaves the folder
}

type walker struct {
	repo    *Repo
	commit  git.ID
	base    trail // to the skill's folder
	exclude manifest.Globs
	layout
	steps steps
}

// layOut walks the skill at the end of base. It fetches only symlinks.
func (r *Repo) layOut(ctx context.Context, commit git.ID, base trail, exclude manifest.Globs) (layout, error) {
	w := walker{repo: r, commit: commit, base: base, exclude: exclude, layout: layout{tree: base.last().id}}
	if err := ctx.Err(); err != nil {
		return layout{}, err
	}
	if err := r.git.FetchBlobs(ctx, symlinks(base.last(), map[*tree]bool{}), commit); err != nil {
		return layout{}, err
	}
	err := w.walk(ctx, base, "", nil)
	return w.layout, err
}

// walk lists the folder at the end of at. open holds the folders that are
// being listed already.
func (w *walker) walk(ctx context.Context, at trail, prefix string, open []*tree) error {
	open = append(open, at.last())
	for _, e := range at.last().entries {
		name := prefix + e.Name
		if err := w.steps.take(name); err != nil {
			return err
		}
		var err error
		if name != skill.FileName && w.exclude.Match(name) {
			// The tree's id must not depend on what is left out.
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

// add lists, under name, what the entry e of the folder at stands for.
func (w *walker) add(ctx context.Context, at trail, e git.Entry, name string, open []*tree) (err error) {
	if err := checkName(e.Name); err != nil {
		return unsafePath(fmt.Errorf("the path %.300q is not safe: %w", name, err))
	}
	switch e.Mode {
	case filemode.Dir:
		at = at.down(e.Name)
	case filemode.Symlink:
		if at, e, err = w.follow(ctx, at, e, new(int)); err == nil && e.Mode == filemode.Dir && slices.Contains(open, at.last()) {
			err = badLink("loops")
		}
		if why, ok := errors.AsType[badLink](err); ok {
			return diag.New(diag.UnsafePath, "the symlink %s %s", name, why).
				WithHint(`ask its author to mend it, or write the entry in skills.json with "exclude": [%q]`, name)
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

// steps counts the work of listing a skill, which symlinks can multiply without
// ever reaching a file.
type steps int

// take counts a look at path, and more for a long one.
func (s *steps) take(path string) error {
	if *s += steps(1 + len(path)/32); *s > maxSearchEntries {
		return &skill.LimitError{What: "the skill, with its symlinks followed,", Limit: "2,000,000 tree entries"}
	}
	return nil
}

func (s *Snapshot) layOut(ctx context.Context, dir string, exclude manifest.Globs) (layout, error) {
	if !s.Holds(dir) {
		return layout{}, diag.New(diag.SkillNotFound, "%s has no skill at the path %s in commit %s", s.repo, dir, s.Commit.Short())
	}
	return s.repo.layOut(ctx, s.Commit, s.root.trailTo(dir), exclude)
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

// SameSkill reports whether the skill at dir has the same files in other,
// apart from those excluded. It fetches only symlinks.
func (s *Snapshot) SameSkill(ctx context.Context, dir string, other *Snapshot, exclude manifest.Globs) bool {
	a, errA := s.layOut(ctx, dir, exclude)
	b, errB := other.layOut(ctx, dir, exclude)
	return errA == nil && errB == nil && slices.Equal(a.files, b.files)
}
