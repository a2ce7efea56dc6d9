//go:build unix

package catalog

import "golang.org/x/sys/unix"

func stampFile(file string) (fileStamp, error) {
	var s unix.Stat_t
	if err := unix.Stat(file, &s); err != nil {
		return fileStamp{}, err
	}
	return fileStamp{Size: s.Size, Inode: s.Ino, Modified: s.Mtim.Nano(), Changed: s.Ctim.Nano()}, nil
}
