package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Folder is a source on this machine, read as it is now, without .git,
// droppings or what git ignores.
type Folder struct {
	Location manifest.Location
	Dir      string // absolute, with no symlink in it
}

// IsRepository reports whether dir can only be read as git: it is a bundle or
// a bare repository.
func IsRepository(dir string) bool {
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return strings.HasSuffix(dir, ".bundle")
	}
	return exists("HEAD") && exists("objects") && exists("refs")
}

// List finds every skill, at any depth.
func (f Folder) List(ctx context.Context) (Listing, error) {
	names, err := visibleFiles(ctx, f.Dir, func(name string) bool { return strings.EqualFold(path.Base(name), skill.FileName) })
	listing := Listing{Where: string(f.Location)}
	for _, name := range names {
		if path.Base(name) != skill.FileName {
			listing.NearMisses = append(listing.NearMisses, NearMiss{name, wrongCase})
		} else if s, ok := f.Skill(path.Dir(name)); ok {
			listing.Skills = append(listing.Skills, s)
		}
	}
	return listing, err
}

// Skill returns the skill at dir, if there is one.
func (f Folder) Skill(dir string) (Skill, bool) {
	// Listing the folder, not opening the file, tells skill.md from SKILL.md on every OS.
	entries, _ := os.ReadDir(filepath.Join(f.Dir, dir))
	at := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == skill.FileName && e.Type().IsRegular() })
	if at < 0 {
		return Skill{}, false
	}
	info, err := entries[at].Info()
	if err != nil {
		return Skill{}, false
	}
	return newSkill(dir, filepath.Base(f.Dir), diskFile(skill.FileName, filepath.Join(f.Dir, dir, skill.FileName), info)), true
}

// Files returns the files of the skill at dir.
func (f Folder) Files(ctx context.Context, dir string, exclude manifest.Globs) (skill.Files, error) {
	root, err := filepath.EvalSymlinks(filepath.Join(f.Dir, dir))
	if err != nil {
		return nil, err
	}
	names, err := visibleFiles(ctx, root, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	r := folderReader{root: root, visible: names, exclude: exclude}
	for _, name := range names {
		if err := r.add(name, name, 0); err != nil {
			return nil, err
		}
	}
	r.files.Sort()
	return r.files, CheckFiles(r.files)
}

type folderReader struct {
	root    string
	visible []string
	exclude manifest.Globs
	files   skill.Files
}

// add lists, under the path as, what the visible file or symlink name holds.
func (r *folderReader) add(as, name string, hops int) error {
	if as != skill.FileName && r.exclude.Match(as) {
		return nil
	}
	refuse := func(why string) error {
		return fail.New(fail.UnsafePath, "the symlink %s %s", as, why).WithHint("replace it with a copy of its target, or remove it")
	}
	real, err := filepath.EvalSymlinks(filepath.Join(r.root, name))
	if err != nil {
		return refuse("dangles or loops")
	}
	rel, err := filepath.Rel(r.root, real)
	if err != nil || !filepath.IsLocal(rel) {
		return refuse("points outside the skill's folder")
	}
	rel = filepath.ToSlash(rel)
	info, err := os.Stat(real)
	switch {
	case err != nil:
		return err
	case len(r.files) > skill.MaxFiles:
		return r.files.CheckLimits()
	case info.Mode().IsRegular() && rel != name && !slices.Contains(r.visible, rel):
		return refuse("points to a file that git ignores")
	case info.Mode().IsRegular():
		r.files = append(r.files, diskFile(as, real, info))
	case info.IsDir() && (within(name, rel) || hops >= skill.MaxDepth):
		return refuse("loops")
	case info.IsDir():
		for _, inner := range r.visible {
			if below, ok := strings.CutPrefix(inner, rel+"/"); ok {
				if err := r.add(as+"/"+below, inner, hops+1); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func diskFile(name, file string, info fs.FileInfo) skill.File {
	open := func() (io.ReadCloser, error) { return os.Open(file) }
	return skill.File{Path: name, Executable: info.Mode()&0o100 != 0, Size: info.Size(), Open: open}
}

// visibleFiles lists the wanted files and symlinks below root that git would
// commit. Git itself decides, if root is a part of a work tree that it tracks.
// Otherwise the .gitignore files below root do.
func visibleFiles(ctx context.Context, root string, wanted func(name string) bool) ([]string, error) {
	var names []string
	var patterns []gitignore.Pattern
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		switch skip := d != nil && name != "." && (d.Name() == ".git" || d.Name() == ".skillpm" || skill.IsDropping(d.Name())); {
		case err != nil:
			return err
		case skip && d.IsDir():
			return fs.SkipDir
		case d.IsDir():
			more, err := readGitignore(root, name)
			patterns = append(patterns, more...)
			return err
		case !skip && wanted(name):
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	ignored, inRepo, err := git.Ignored(ctx, root, names)
	if inRepo && len(ignored) < len(names) {
		slices.Sort(ignored)
		return slices.DeleteFunc(names, func(name string) bool {
			_, found := slices.BinarySearch(ignored, name)
			return found
		}), nil
	}
	matcher := gitignore.NewMatcher(patterns)
	return slices.DeleteFunc(names, func(name string) bool { return matcher.Match(strings.Split(name, "/"), false) }), err
}

func readGitignore(root, dir string) ([]gitignore.Pattern, error) {
	data, err := os.ReadFile(filepath.Join(root, dir, ".gitignore"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var domain []string
	if dir != "." {
		domain = strings.Split(dir, "/")
	}
	var patterns []gitignore.Pattern
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return patterns, err
}
