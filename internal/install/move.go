package install

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"github.com/skillpm/skillpm/pkg/skill"
)

// move renames from to to, making the folders that to needs.
func (d *Disk) move(from, to string) error {
	err := d.root.Rename(from, to)
	if errors.Is(err, fs.ErrNotExist) {
		if err := d.root.MkdirAll(path.Dir(to), 0o755); err != nil {
			return err
		}
		err = d.root.Rename(from, to)
	}
	if errors.Is(err, syscall.EXDEV) {
		return d.moveAcross(from, to)
	}
	return err
}

// moveAcross moves between filesystems, as when an agent's folder is a volume
// of its own. to appears whole before from goes, so a crash loses nothing.
func (d *Disk) moveAcross(from, to string) error {
	draft := path.Join(path.Dir(to), ".skillpm-"+rand.Text())
	defer func() { _ = d.root.RemoveAll(draft) }()
	if err := d.copyAll(from, draft); err != nil {
		return err
	}
	if err := d.root.Rename(draft, to); err != nil {
		return err
	}
	return d.root.RemoveAll(from)
}

// copyAll copies a file, link or folder with its modes and its stamp.
func (d *Disk) copyAll(from, to string) error {
	info, err := d.root.Lstat(from)
	if err != nil {
		return err
	}
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		target, err := d.root.Readlink(from)
		if err != nil {
			return err
		}
		return d.root.Symlink(target, to)
	case fs.ModeDir:
		return d.copyFolder(from, to, info.Mode().Perm())
	case 0:
		content := skill.File{Open: func() (io.ReadCloser, error) { return d.root.Open(from) }}
		if err := writeFile(d.root, to, content, info.Mode().Perm(), true); err != nil {
			return err
		}
		return d.root.Chtimes(to, time.Time{}, info.ModTime())
	}
	return fmt.Errorf("%s is not a file that can be copied", d.showPlace(from))
}

func (d *Disk) copyFolder(from, to string, mode fs.FileMode) error {
	entries, err := os.ReadDir(d.abs(from))
	if err != nil {
		return err
	}
	if err := d.root.Mkdir(to, mode|0o700); err != nil {
		return err
	}
	for _, e := range entries {
		if err := d.copyAll(path.Join(from, e.Name()), path.Join(to, e.Name())); err != nil {
			return err
		}
	}
	return nil
}

// removeEmpty removes dir if it is a real folder with nothing in it.
func (d *Disk) removeEmpty(dir string) bool {
	info, err := d.root.Lstat(dir)
	return err == nil && info.IsDir() && !d.isBehindLink(dir) && d.root.Remove(dir) == nil
}
