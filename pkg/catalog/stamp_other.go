//go:build !unix

package catalog

import "os"

func stampFile(file string) (fileStamp, error) {
	info, err := os.Stat(file)
	if err != nil {
		return fileStamp{}, err
	}
	modified := info.ModTime().UnixNano()
	return fileStamp{Size: info.Size(), Modified: modified, Changed: modified}, nil
}
