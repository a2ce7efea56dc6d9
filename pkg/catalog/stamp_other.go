//go:build !unix

package catalog

import (
	"os"
	"path/filepath"
)

// stampFile follows links. The path is relative to dir, unless that is nil.
func stampFile(dir *os.File, file string) (fileStamp, error) {
	if dir != nil {
		file = filepath.Join(dir.Name(), file)
	}
	info, err := os.Stat(file)
	if err != nil {
		return fileStamp{}, err
	}
	modified := info.ModTime().UnixNano()
	return fileStamp{Size: info.Size(), Modified: modified, Changed: modified}, nil
}
