package dirsource

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Disk is a folder as a [Tree]. It is safe for concurrent use.
type Disk struct {
	top      string
	portable bool // it refuses a symlink that only this machine can follow
	list     func(dir string, git asker) ([]string, error)
	git      asker
	// These describe all of top, and are needed only for symlinks.
	all     func() ([]string, error)
	tracked func() (worktree.Index, error)
}

func newDisk(ctx context.Context, top string, git asker) *Disk {
	d := &Disk{top: paths.Real(top), git: git}
	d.list = func(dir string, git asker) ([]string, error) {
		return visibleFiles(ctx, git, filepath.Join(d.top, dir), func(string) bool { return true })
	}
	d.all = sync.OnceValues(func() ([]string, error) { return d.list(".", git) })
	d.tracked = sync.OnceValues(func() (worktree.Index, error) { return worktree.Open(d.top).Tracked(ctx, ".") })
	return d
}

// OpenCheckout returns the folder top for reading many skills, as they would be
// read once they are published: a symlink to an absolute path is refused wherever
// it leads. It asks git each question once, and does not see later changes.
func OpenCheckout(ctx context.Context, top string) *Disk {
	d := newDisk(ctx, top, &askOnce{})
	d.portable = true
	return d
}

// WithIgnored returns a Tree whose skills also hold what git ignores.
func (d *Disk) WithIgnored() Tree {
	whole := *d
	whole.git = nil
	return &whole
}

// Names implements [Tree].
func (d *Disk) Names(dir string) ([]string, error) {
	if dir == "." {
		return d.all()
	}
	return d.list(dir, d.git)
}

// Resolve implements [Tree].
func (d *Disk) Resolve(name string) (string, error) {
	target, err := filepath.EvalSymlinks(filepath.Join(d.top, name))
	if err != nil {
		return "", Dangles
	}
	rel, ok := paths.Below(d.top, target)
	if !ok {
		return "", Escapes
	}
	return rel, nil
}

// Entry implements [Tree].
func (d *Disk) Entry(name string) (Entry, error) {
	file := filepath.Join(d.top, name)
	info, err := os.Lstat(file)
	switch {
	case err != nil:
		return Entry{}, err
	case info.Mode().IsRegular():
		target, err := d.textLinkTarget(name, info)
		if target != "" {
			return Entry{Link: target}, err
		}
		return Entry{File: new(skill.DiskFile(name, file, info))}, err
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(file)
		if d.portable && filepath.IsAbs(target) {
			err = IsAbsolute
		}
		return Entry{Link: name}, err
	}
	return Entry{}, nil
}

// textLinkTarget returns where a file leads, if it is a symlink that git checked
// out as text, or else "". It asks git only if the text is the path of a file.
func (d *Disk) textLinkTarget(name string, info fs.FileInfo) (string, error) {
	if info.Size() == 0 || info.Size() > 1024 {
		return "", nil
	}
	text, _ := os.ReadFile(filepath.Join(d.top, name)) // hashing the file reports any error
	target := path.Join(path.Dir(name), string(text))
	if info, _ := os.Lstat(filepath.Join(d.top, target)); info == nil {
		return "", nil
	}
	index, err := d.tracked()
	if !index.IsSymlink(name) {
		return "", err
	}
	return target, nil
}
