package fstxn

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// makeFolderLink creates a directory symlink. Windows fixes a link's kind when
// it is created, and a file link to a folder cannot be opened. Both [os.Symlink]
// and [os.Root.Symlink] choose the kind by looking at the target, which a link
// in the staging folder does not lead to yet.
func makeFolderLink(root *os.Root, target, name string) error {
	const allowUnprivileged = 0x2 // SYMBOLIC_LINK_FLAG_ALLOW_UNPRIVILEGED_CREATE, for Developer Mode
	link, err := syscall.UTF16PtrFromString(filepath.Join(root.Name(), name))
	if err != nil {
		return err
	}
	to, err := syscall.UTF16PtrFromString(filepath.FromSlash(target))
	if err != nil {
		return err
	}
	if err = syscall.CreateSymbolicLink(link, to, syscall.SYMBOLIC_LINK_FLAG_DIRECTORY|allowUnprivileged); err != nil {
		// Windows before 10 version 1703 rejects that flag.
		err = syscall.CreateSymbolicLink(link, to, syscall.SYMBOLIC_LINK_FLAG_DIRECTORY)
	}
	if err != nil {
		return &os.LinkError{Op: "symlink", Old: target, New: name, Err: err}
	}
	return nil
}

func canOpenAsFolder(link fs.FileInfo) bool {
	data, ok := link.Sys().(*syscall.Win32FileAttributeData)
	return ok && data.FileAttributes&syscall.FILE_ATTRIBUTE_DIRECTORY != 0
}
