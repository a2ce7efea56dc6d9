package linter

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/paths"
)

// A folderFS shows a skill's folder as it would be installed: without what git
// ignores, and with each link that stays within the repository as its target.
type folderFS struct {
	fs.FS
	dir, within string
	skips       func(file string) bool
}

func (f *folderFS) ReadDir(name string) ([]fs.DirEntry, error) {
	dir := filepath.Join(f.dir, filepath.FromSlash(name))
	entries, err := os.ReadDir(dir)
	for i, e := range entries {
		file := filepath.Join(dir, e.Name())
		switch {
		case e.Name() == ".skillpm" || f.skips(file):
			entries[i] = nil
		case e.Type() == fs.ModeSymlink:
			entries[i] = f.follow(file)
		}
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e == nil }), err
}

// follow returns a link's target, or nil. To avoid loops, it does not follow a
// folder link from inside another.
func (f *folderFS) follow(link string) fs.DirEntry {
	target, dir := paths.Real(link), filepath.Dir(link)
	info, err := os.Stat(link)
	if err != nil || !paths.Contains(f.within, target) || info.IsDir() && (paths.Real(dir) != dir || paths.Contains(target, dir)) {
		return nil
	}
	return fs.FileInfoToDirEntry(info)
}
