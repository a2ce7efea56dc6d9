package fstxn

import (
	"io/fs"
	"os"
	"time"
)

// BeforeStep has f called before each step of a commit or a recovery.
func BeforeStep(f func()) { beforeStep = f }

// BreakLinksBefore makes each symlink that is older than t one that does not
// open as a folder, like a file link on Windows.
func BreakLinksBefore(t time.Time) {
	isFolderLink = func(link fs.FileInfo) bool { return link.ModTime().After(t) }
}

// DenySymlinks makes this process one that may not create symlinks.
func DenySymlinks() {
	symlink = func(*os.Root, string, string) error { return fs.ErrPermission }
}
