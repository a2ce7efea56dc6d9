// Package atomicfile writes a single file so that a reader, or a crash, finds
// either all of the old content or all of the new.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
)

// Write puts data at name in root, with exactly the permissions perm. A link at
// name is replaced, not followed.
func Write(root *os.Root, name string, data []byte, perm fs.FileMode) error {
	temp := filepath.Join(filepath.Dir(name), ".skillpm-"+rand.Text())
	f, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = cmp.Or(err, f.Chmod(perm), f.Sync(), f.Close()); err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp) // the first error is the one to report
	}
	return err
}

// WriteIn is Write for a file directly in dir, which must exist.
func WriteIn(dir, name string, data []byte, perm fs.FileMode) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return Write(root, name, data, perm)
}
