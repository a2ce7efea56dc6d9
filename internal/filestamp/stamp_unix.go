//go:build unix

package filestamp

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Read follows links. The path is relative to dir, unless that is nil.
func Read(dir *os.File, file string) (Stamp, error) {
	from := unix.AT_FDCWD
	if dir != nil {
		from = int(dir.Fd())
	}
	var s unix.Stat_t
	if err := unix.Fstatat(from, file, &s, 0); err != nil {
		return Stamp{}, err
	}
	return Stamp{Size: s.Size, Inode: s.Ino, Mode: uint32(s.Mode), Modified: s.Mtim.Nano(), Changed: s.Ctim.Nano()}, nil //nolint:unconvert // it has 16 bits on macOS
}

// Of returns the stamp in info, which comes from package os. It reports whether
// the stamp has a change time of its own.
func Of(info fs.FileInfo) (Stamp, bool) {
	s, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return Stamp{}, false
	}
	return Stamp{Size: s.Size, Inode: s.Ino, Mode: uint32(s.Mode), Modified: info.ModTime().UnixNano(), Changed: changeTime(s)}, true //nolint:unconvert // as above
}
