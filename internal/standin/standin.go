// Package standin makes git see a link where the work tree has a copy.
//
// On a machine that denies symlinks, a copy of a skill stands in for each link.
// The commits made there must still hold the links, and never the copies. So
// [Sync] arranges, in this checkout only, that:
//
//   - git's index has the link, with the skip-worktree bit;
//   - info/exclude lists the copy;
//   - info/sparse-checkout leaves out the link's path.
//
// The bit alone would keep `git status` clean. But git would then refuse to
// pull, stash or switch to a commit that lacks the link, because the path has
// "local changes". A sparse checkout tells git not to manage the path at all.
//
// A link to a working copy, which `skillpm dev` makes, is hidden in the same way.
//
// Sync undoes all of this for a path that no longer has a stand-in.
package standin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/sets"
	"github.com/skillpm/skillpm/internal/worktree"
)

// A Copy is a folder that stands in for a link. Its paths are slash-separated.
type Copy struct {
	Path    string // relative to the project
	Receipt string // a file that is kept out of commits along with the folder
	Target  string // what the link holds, or "" if commits should have no link
}

// Sync makes copies the only stand-ins of the project at the absolute path dir.
// It does nothing outside a repository, and starts no git in a project that has
// never had a stand-in. After a failure it is safe to call again.
func Sync(ctx context.Context, dir string, copies []Copy) error {
	top, ok := worktree.Open(dir).Top()
	if !ok {
		return nil
	}
	repo := openRepository(top)
	project, _ := paths.Below(top, dir)
	copies = slices.Clone(copies)
	var hidden []string
	for i := range copies {
		c := &copies[i]
		c.Path, c.Receipt = path.Join(project, c.Path), path.Join(project, c.Receipt)
		hidden = append(hidden, c.Path, c.Receipt)
	}
	released := slices.DeleteFunc(repo.record()[project], sets.Of(hidden).Has)
	if len(hidden)+len(released) == 0 {
		return nil
	}

	// Released paths stay in the record until the index has been updated.
	err := repo.hide(project, slices.Concat(hidden, released))
	if err == nil {
		err = repo.updateIndex(ctx, copies, released)
	}
	if err == nil {
		err = repo.hide(project, hidden)
	}
	switch {
	case errors.Is(err, git.ErrNotInstalled):
		return errNotHidden(err).WithHint("install git, then run `skillpm install` before you commit")
	case err != nil:
		return errNotHidden(err).WithHint("fix that, then run `skillpm install` before you commit")
	case len(hidden) > 0 && repo.hasUsersPatterns():
		return diag.New(diag.NoSymlinks, "this checkout has sparse-checkout patterns of its own, so git may show the agents' links as deleted").
			WithHint(`do not commit those deletions; to avoid them, set "link": "copy" in skills.json`)
	}
	return nil
}

// HasSparsePatterns reports whether the checkout that holds dir has
// sparse-checkout patterns of the user's. Sync cannot hide anything there for good.
func HasSparsePatterns(dir string) bool {
	top, ok := worktree.Open(dir).Top()
	return ok && openRepository(top).hasUsersPatterns()
}

func errNotHidden(cause error) *diag.Error {
	return diag.New(diag.NoSymlinks, "cannot record the agents' links in git's index: %w", cause)
}

// An index is git's index. Its paths are relative to the top of the work tree.
type index interface {
	// entries returns at least the entries below the given folders.
	entries(ctx context.Context, dirs []string) (map[string]entry, error)
	// ignored returns those of names that the user's own rules ignore.
	ignored(ctx context.Context, names []string) ([]string, error)
	apply(ctx context.Context, e edits) error
}

type entry struct {
	link    string // the object id of a symlink; "" for a file, or a merge conflict
	skipped bool   // it has the skip-worktree bit
}

// edits are changes to an index, in the order in which they are made.
type edits struct {
	remove       []string
	link         []Copy
	skip, unskip []string
}

func (r repository) updateIndex(ctx context.Context, copies []Copy, released []string) error {
	var dirs []string
	for _, c := range copies {
		dirs = append(dirs, path.Dir(c.Path))
	}
	for _, name := range released {
		dirs = append(dirs, path.Dir(name))
	}
	dirs = slices.Compact(slices.Sorted(slices.Values(dirs)))

	var idx index = gitIndex{r.top}
	entries, err := idx.entries(ctx, dirs)
	if errors.Is(err, git.ErrNotInstalled) {
		idx = &fileIndex{repository: r}
		if entries, err = idx.entries(ctx, dirs); err != nil {
			err = fmt.Errorf("%w, and %w", err, git.ErrNotInstalled)
		}
	}
	if err != nil {
		return err
	}

	// `git add` would skip a new link that the user ignores, so it is not staged.
	var untracked []string
	for _, c := range copies {
		if _, isTracked := entries[c.Path]; !isTracked && c.Target != "" {
			untracked = append(untracked, c.Path)
		}
	}
	ignored, err := idx.ignored(ctx, untracked)
	if err != nil {
		return err
	}
	isIgnored := sets.Of(ignored)
	copies = slices.DeleteFunc(copies, func(c Copy) bool { return isIgnored[c.Path] })

	e := r.plan(entries, copies, released)
	if len(e.remove)+len(e.link)+len(e.skip)+len(e.unskip) == 0 {
		return nil
	}
	return idx.apply(ctx, e)
}

// plan returns the edits after which the index has each copy's link and none of
// its files, and git looks at the released paths again.
func (r repository) plan(entries map[string]entry, copies []Copy, released []string) (e edits) {
	copyDirs, strays, releasedDirs := sets.Set[string]{}, sets.Set[string]{}, sets.Of(released)
	for _, c := range copies {
		copyDirs[c.Path], strays[c.Receipt], strays[c.Path] = true, true, c.Target == ""
	}
	for name, found := range entries {
		switch isReleased := isWithin(releasedDirs, name); {
		case strays[name], isWithin(copyDirs, path.Dir(name)), isReleased && found.link != "" && !r.exists(name):
			e.remove = append(e.remove, name)
		case isReleased && found.skipped:
			e.unskip = append(e.unskip, name)
		}
	}
	for _, c := range copies {
		switch found := entries[c.Path]; {
		case c.Target == "":
		case !git.ID(found.link).IsBlob([]byte(c.Target)):
			e.link, e.skip = append(e.link, c), append(e.skip, c.Path)
		case !found.skipped:
			e.skip = append(e.skip, c.Path)
		}
	}
	return e
}

// isWithin reports whether name is one of dirs, or lies in one.
func isWithin(dirs sets.Set[string], name string) bool {
	return dirs[name] || name != path.Dir(name) && isWithin(dirs, path.Dir(name))
}

func (r repository) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(r.top, name))
	return err == nil
}
