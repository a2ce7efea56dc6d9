//go:build !windows

package fstxn

import (
	"io/fs"
	"os"
)

// Only Windows has separate kinds of symlink for files and for folders.

func makeFolderLink(root *os.Root, target, name string) error { return root.Symlink(target, name) }

func canOpenAsFolder(fs.FileInfo) bool { return true }
