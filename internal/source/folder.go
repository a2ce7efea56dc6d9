package source

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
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
		} else {
			listing.NearMisses = append(listing.NearMisses, NearMiss{name, isAlias})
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
	return newSkill(dir, filepath.Base(f.Dir), skill.DiskFile(skill.FileName, filepath.Join(f.Dir, dir, skill.FileName), info)), true
}

// Files returns the files of the skill at dir.
func (f Folder) Files(ctx context.Context, dir string, exclude manifest.Globs) (skill.Files, error) {
	root, err := f.resolve(dir)
	if why, ok := errors.AsType[badLink](err); ok {
		return nil, diag.New(diag.UnsafePath, "the path %s of %s %s", dir, f.Location, why).WithHint("name the skill's own folder as the source")
	}
	names, err := visibleFiles(ctx, filepath.Join(f.Dir, root), anyName)
	if err != nil {
		return nil, err
	}
	r := folderReader{Folder: f, exclude: exclude}
	r.isLink = func(name string) bool { return git.IsLink(ctx, f.Dir, name) }
	r.visible = sync.OnceValues(func() ([]string, error) { return visibleFiles(ctx, f.Dir, anyName) })
	for _, name := range names {
		if err := r.add(name, path.Join(root, name), 0); err != nil {
			return nil, err
		}
	}
	r.files.Sort()
	return r.files, CheckFiles(r.files)
}

func anyName(string) bool { return true }

// resolve follows the symlinks in name. Its error is a badLink.
func (f Folder) resolve(name string) (string, error) {
	target, err := filepath.EvalSymlinks(filepath.Join(f.Dir, name))
	if err != nil {
		return "", badLink("dangles or loops")
	}
	rel, err := filepath.Rel(f.Dir, target)
	if err != nil || !filepath.IsLocal(rel) {
		return "", badLink("points outside the source's folder")
	}
	return filepath.ToSlash(rel), nil
}

type folderReader struct {
	Folder
	exclude manifest.Globs
	visible func() ([]string, error) // all of the source, which only a symlink needs
	isLink  func(name string) bool   // as git has it
	files   skill.Files
	steps   steps
}

// add lists, under the path as, what the visible file or symlink name holds.
func (r *folderReader) add(as, name string, hops int) error {
	if err := r.steps.take(as); err != nil || as != skill.FileName && r.exclude.Match(as) {
		return err
	}
	file := filepath.Join(r.Dir, name)
	info, err := os.Lstat(file)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular() && len(r.files) == skill.MaxFiles:
		return skill.ErrTooManyFiles
	case info.Mode().IsRegular():
		if target, ok := r.linkAsText(name, info); ok {
			err = r.follow(as, name, target, hops)
		} else {
			r.files = append(r.files, skill.DiskFile(as, file, info))
		}
	case info.Mode().Type() == fs.ModeSymlink:
		err = r.follow(as, name, name, hops)
	}
	if why, ok := errors.AsType[badLink](err); ok {
		return diag.New(diag.UnsafePath, "the symlink %s %s", as, why).WithHint("replace it with a copy of its target, or remove it")
	}
	return err
}

// linkAsText returns where a file leads, if it is a symlink that git checked
// out as text. Git is asked only about one that names something beside it.
func (r *folderReader) linkAsText(name string, info fs.FileInfo) (string, bool) {
	if info.Size() == 0 || info.Size() > 1024 {
		return "", false
	}
	text, _ := os.ReadFile(filepath.Join(r.Dir, name)) // hashing it will tell
	target := path.Join(path.Dir(name), string(text))
	_, err := os.Lstat(filepath.Join(r.Dir, target))
	return target, err == nil && r.isLink(name)
}

// follow adds what the symlink at link, which leads to target, holds.
func (r *folderReader) follow(as, link, target string, hops int) error {
	target, err := r.resolve(target)
	if err != nil {
		return err
	}
	if within(link, target) || hops >= skill.MaxDepth {
		return badLink("loops")
	}
	visible, err := r.visible()
	if err != nil {
		return err
	}
	if _, isFile := slices.BinarySearch(visible, target); isFile {
		return r.add(as, target, hops+1)
	}
	first, _ := slices.BinarySearch(visible, target+"/")
	end := first
	for ; end < len(visible) && within(visible[end], target); end++ {
		if err := r.add(as+strings.TrimPrefix(visible[end], target), visible[end], hops+1); err != nil {
			return err
		}
	}
	if end == first {
		return badLink("points to nothing that git would commit")
	}
	return nil
}
