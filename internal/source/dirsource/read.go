package dirsource

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Tree is what skills are read from: a folder, or git's index. Its names are
// slash paths from its top. A symlink that it cannot follow is a [source.BadLink].
type Tree interface {
	// Names lists, sorted and relative to dir, the files and symlinks below dir
	// that git would commit.
	Names(dir string) ([]string, error)
	// Entry looks at one of those.
	Entry(name string) (Entry, error)
	// Resolve follows every symlink in name.
	Resolve(name string) (string, error)
}

// An Entry is a file or a symlink. It is zero for anything else, such as a socket.
type Entry struct {
	File *skill.File // the reader sets its Path
	Link string      // the name to resolve in place of the entry
}

// The reasons why a Tree cannot follow a symlink.
const (
	Dangles    source.BadLink = "dangles or loops"
	Escapes    source.BadLink = "points outside the source's folder"
	IsAbsolute source.BadLink = "points to an absolute path"
)

// A Reading is what a skill's folder holds, with its symlinks followed.
type Reading struct {
	Files    skill.Files
	Excluded []string
	Warnings []string
	BadLinks []LinkError // left out of Files; a skill with any cannot be installed
	IsAlias  bool        // its SKILL.md is a symlink
}

// A LinkError is a symlink of a skill that cannot be followed.
type LinkError struct {
	Path string // in the skill
	Why  source.BadLink
}

func (e LinkError) Error() string { return "the symlink " + e.Path + " " + string(e.Why) }

// Read returns the files of the skill at dir below the absolute path top.
// Symlinks are followed, and may not lead out of top.
func (r *Reader) Read(ctx context.Context, top, dir string, exclude manifest.Globs) source.Content {
	disk := newDisk(ctx, top, r.asker())
	resolved, err := disk.Resolve(dir)
	if err != nil {
		return source.Content{Err: diag.New(diag.UnsafePath, "the path %s %w", dir, err).WithHint("name the skill's own folder as the source")}
	}
	got, err := ReadTree(disk, resolved, exclude)
	if len(got.BadLinks) > 0 {
		err = diag.New(diag.UnsafePath, "%w", got.BadLinks[0]).WithHint("replace it with a copy of its target, or remove it")
	}
	if err != nil {
		return source.Content{Err: err}
	}
	return source.Content{Files: got.Files, Excluded: got.Excluded, Warnings: got.Warnings, Err: source.CheckFiles(got.Files)}
}

// ReadTree reads the skill at dir, which has no symlink in it. With an error, it
// returns what it had read by then.
func ReadTree(tree Tree, dir string, exclude manifest.Globs) (Reading, error) {
	r := reader{tree: tree, dir: dir, exclude: exclude}
	names, err := tree.Names(dir)
	for i := 0; err == nil && i < len(names); i++ {
		err = r.add(names[i], path.Join(dir, names[i]), 0)
		if bad, ok := errors.AsType[LinkError](err); ok {
			r.BadLinks, err = append(r.BadLinks, bad), nil
		}
	}
	r.Files.Sort()
	return r.Reading, err
}

type reader struct {
	Reading
	tree    Tree
	dir     string
	exclude manifest.Globs
	steps   source.Steps
}

// add lists the file or symlink at name, under the path as in the skill.
func (r *reader) add(as, name string, hops int) error {
	if err := r.steps.Take(as); err != nil {
		return err
	}
	if as != skill.FileName && r.exclude.Match(as) {
		r.Excluded = append(r.Excluded, as)
		return nil
	}
	entry, err := r.tree.Entry(name)
	switch {
	case err != nil:
	case entry.Link != "":
		r.IsAlias = r.IsAlias || as == skill.FileName
		err = r.follow(as, name, entry.Link, hops)
	case entry.File != nil && len(r.Files) == skill.MaxFiles:
		return skill.ErrTooManyFiles
	case entry.File != nil:
		entry.File.Path = as
		r.Files = append(r.Files, *entry.File)
	}
	if why, ok := errors.AsType[source.BadLink](err); ok {
		return LinkError{as, why}
	}
	return err
}

// follow adds the file or folder that the symlink at link leads to.
func (r *reader) follow(as, link, target string, hops int) error {
	target, err := r.tree.Resolve(target)
	if err != nil {
		return err
	}
	if paths.Within(target, link) && paths.Within(r.dir, target) && len(r.Warnings) < skill.MaxFiles {
		r.Warnings = append(r.Warnings, source.SelfLinkWarning(as))
		return nil
	}
	if paths.Within(target, link) || hops >= skill.MaxDepth {
		return source.BadLink("loops")
	}
	visible, err := r.tree.Names(".")
	if err != nil {
		return err
	}
	if _, isFile := slices.BinarySearch(visible, target); isFile {
		return r.add(as, target, hops+1)
	}
	first, _ := slices.BinarySearch(visible, target+"/")
	end := first
	for ; end < len(visible) && paths.Within(target, visible[end]); end++ {
		if err := r.add(as+strings.TrimPrefix(visible[end], target), visible[end], hops+1); err != nil {
			return err
		}
	}
	if end == first {
		return source.BadLink("points to nothing that git would commit")
	}
	return nil
}
