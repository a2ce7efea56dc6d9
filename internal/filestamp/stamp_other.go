//go:build !unix

package filestamp

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Read follows links. The path is relative to dir, unless that is nil.
func Read(dir *os.File, file string) (Stamp, error) {
	if dir != nil {
		file = filepath.Join(dir.Name(), file)
	}
	info, err := os.Stat(file)
	if err != nil {
		return Stamp{}, err
	}
	s, _ := Of(info)
	return s, nil
}

// Of returns the stamp in info, which comes from package os. It reports whether
// the stamp has a change time of its own.
func Of(info fs.FileInfo) (Stamp, bool) {
	modified := info.ModTime().UnixNano()
	return Stamp{Size: info.Size(), Mode: uint32(info.Mode()), Modified: modified, Changed: modified}, false
}
