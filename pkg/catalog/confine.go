package catalog

import (
	"errors"
	"io/fs"
	"os"
	"path"
)

// A rootedDir is a folder on disk that no path or symlink leaves. Unlike the
// FS of an os.Root, it holds nothing open between calls.
type rootedDir string

func (d rootedDir) Open(name string) (fs.File, error) {
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.FS().Open(name)
}

func (d rootedDir) Stat(name string) (fs.FileInfo, error) {
	if name == "." { // which may be a link to a file, and so no root
		return os.Stat(string(d))
	}
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return fs.Stat(root.FS(), name)
}

// A linklessDir is a folder of a file system, within which no symlink is followed.
type linklessDir struct {
	fsys fs.FS
	dir  string
}

func (d linklessDir) Open(name string) (fs.File, error) {
	if err := d.check(name); err != nil {
		return nil, err
	}
	return d.fsys.Open(path.Join(d.dir, name))
}

func (d linklessDir) Stat(name string) (fs.FileInfo, error) {
	if err := d.check(name); err != nil {
		return nil, err
	}
	return fs.Stat(d.fsys, path.Join(d.dir, name))
}

func (d linklessDir) check(name string) error {
	if !fs.ValidPath(name) {
		return &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	for p := name; p != "."; p = path.Dir(p) {
		info, err := fs.Lstat(d.fsys, path.Join(d.dir, p))
		if err != nil {
			return err
		}
		if info.Mode().Type() == fs.ModeSymlink {
			return &fs.PathError{Op: "open", Path: name, Err: errors.New("symlinks are not followed")}
		}
	}
	return nil
}
