package fstxn

import (
	"crypto/rand"
	"errors"
	"os"
	"runtime"
	"time"

	"github.com/skillpm/skillpm/internal/filestamp"
)

// Most probes find out what the filesystem can do by creating a file and
// removing it again, so call one only when the answer matters.

// HasModes reports whether the filesystem keeps executable bits.
func (r *Root) HasModes() bool { return r.hasModes() }

func (r *Root) probeModes() bool {
	if runtime.GOOS == "windows" {
		return false
	}
	probe := r.probePath()
	f, err := r.fs.OpenFile(probe, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	if err != nil {
		return true
	}
	defer func() { _ = errors.Join(f.Close(), r.fs.Remove(probe)) }()
	before, _ := f.Stat()
	_ = f.Chmod(0o755)
	after, _ := f.Stat()
	return before != nil && after != nil && before.Mode()&0o100 == 0 && after.Mode()&0o100 != 0
}

// HasChangeTimes reports whether a file's metadata shows a write, even if the
// writer sets the modification time back. FAT and sshfs have no time for that.
// It creates no file: it only sets the access time of the project's folder.
func (r *Root) HasChangeTimes() bool {
	stamp := func() (s filestamp.Stamp) {
		if info, err := os.Stat(r.dir); err == nil {
			s, _ = filestamp.Of(info)
		}
		return s
	}
	before := stamp()
	if os.Chtimes(r.dir, time.Now(), time.Time{}) != nil {
		return false
	}
	after := stamp()
	return after.Changed > before.Changed && after.Modified == before.Modified
}

// IsWritable reports whether files can be created in the project.
func (r *Root) IsWritable() bool {
	probe := r.probePath()
	return r.fs.Mkdir(probe, 0o700) == nil && r.fs.Remove(probe) == nil
}

// These are variables so that a test can make symlinks behave as on Windows.
var (
	symlink      = makeFolderLink
	isFolderLink = canOpenAsFolder
)

// CanSymlink reports whether the OS allows symlinks in the project. It is true
// on a read-only disk, so that Commit reports the real problem.
func (r *Root) CanSymlink() bool {
	probe := r.probePath()
	if symlink(r.fs, "nowhere", probe) != nil {
		return !r.IsWritable()
	}
	// Wine reports success and creates nothing.
	return r.fs.Remove(probe) == nil
}

// probePath returns an unused path, inside StateDir if that exists.
func (r *Root) probePath() string {
	name := ".probe-" + rand.Text()
	if r.Exists(r.state) {
		return string(r.state.Join(name))
	}
	return string(r.state) + name
}
