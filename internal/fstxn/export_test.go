package fstxn

import (
	"io/fs"
	"os"
)

// BeforeStep has f called before each step of a commit or a recovery.
func BeforeStep(f func()) { beforeStep = f }

// DenySymlinks makes this process one that may not create symlinks.
func DenySymlinks() {
	symlink = func(*os.Root, string, string) error { return fs.ErrPermission }
}
