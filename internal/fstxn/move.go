package fstxn

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/skillpm/skillpm/pkg/skill"
)

// move renames from to to, and creates the folders that to needs.
func (r *Root) move(from, to Path) error {
	err := r.fs.Rename(string(from), string(to))
	if errors.Is(err, fs.ErrNotExist) {
		if err := r.fs.MkdirAll(string(to.Dir()), 0o755); err != nil {
			return err
		}
		err = r.fs.Rename(string(from), string(to))
	}
	if errors.Is(err, syscall.EXDEV) {
		return r.moveAcrossFilesystems(from, to)
	}
	return err
}

// moveAcrossFilesystems serves an agent's folder that is a volume of its own.
// The copy is complete before the original is removed, so a crash loses nothing.
func (r *Root) moveAcrossFilesystems(from, to Path) error {
	draft := to.Dir().Join(".skillpm-" + rand.Text())
	defer func() { _ = r.fs.RemoveAll(string(draft)) }()
	if err := r.copyAll(from, draft); err != nil {
		return err
	}
	if err := r.fs.Rename(string(draft), string(to)); err != nil {
		return err
	}
	return r.fs.RemoveAll(string(from))
}

// copyAll copies a file, symlink or folder, keeping its modes and its stamp.
func (r *Root) copyAll(from, to Path) error {
	info, err := r.fs.Lstat(string(from))
	if err != nil {
		return err
	}
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		target, err := r.fs.Readlink(string(from))
		if err != nil {
			return err
		}
		return r.fs.Symlink(target, string(to))
	case fs.ModeDir:
		return r.copyFolder(from, to, info.Mode().Perm())
	case 0:
		content := skill.File{Open: func() (io.ReadCloser, error) { return r.fs.Open(string(from)) }}
		if err := writeFile(r.fs, string(to), content, info.Mode().Perm(), true); err != nil {
			return err
		}
		return r.fs.Chtimes(string(to), time.Time{}, info.ModTime())
	}
	return fmt.Errorf("%s is not a file that can be copied", r.ShowPath(from))
}

func (r *Root) copyFolder(from, to Path, mode fs.FileMode) error {
	entries, err := os.ReadDir(r.Abs(from))
	if err != nil {
		return err
	}
	if err := r.fs.Mkdir(string(to), mode|0o700); err != nil {
		return err
	}
	for _, e := range entries {
		if err := r.copyAll(from.Join(e.Name()), to.Join(e.Name())); err != nil {
			return err
		}
	}
	return nil
}

// removeEmpty removes dir if it is a real folder with nothing in it.
func (r *Root) removeEmpty(dir Path) bool {
	info, err := r.fs.Lstat(string(dir))
	return err == nil && info.IsDir() && !r.isBehindSymlink(dir) && r.fs.Remove(string(dir)) == nil
}

// isBehindSymlink reports whether one of the folders above p is a symlink.
func (r *Root) isBehindSymlink(p Path) bool {
	for dir := p.Dir(); dir != "."; dir = dir.Dir() {
		if info, err := os.Lstat(r.Abs(dir)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
	}
	return false
}
