//go:build unix

package catalog

import (
	"os"

	"golang.org/x/sys/unix"
)

// stampFile follows links. The path is relative to dir, unless that is nil.
func stampFile(dir *os.File, file string) (fileStamp, error) {
	from := unix.AT_FDCWD
	if dir != nil {
		from = int(dir.Fd())
	}
	var s unix.Stat_t
	if err := unix.Fstatat(from, file, &s, 0); err != nil {
		return fileStamp{}, err
	}
	return fileStamp{Size: s.Size, Inode: s.Ino, Modified: s.Mtim.Nano(), Changed: s.Ctim.Nano()}, nil
}
