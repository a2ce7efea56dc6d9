package skill

import (
	"io"
	"io/fs"
)

// ReadFolder lists the regular files of a skill's folder, without .git and tool
// caches. A symlink counts if fsys resolves it to a regular file. To keep reads
// inside the folder, pass the FS of an os.Root, and keep that root open while
// the files are in use.
func ReadFolder(fsys fs.FS) (Files, error) {
	var files Files
	err := fs.WalkDir(fsys, ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case d.Name() == ".git" || IsToolArtifact(d.Name()):
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		case d.IsDir():
			return nil
		}
		info, err := d.Info()
		if d.Type() == fs.ModeSymlink {
			if info, err = fs.Stat(fsys, path); err != nil {
				return nil //nolint:nilerr // it dangles, loops or leaves the folder
			}
		}
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		open := func() (io.ReadCloser, error) { return fsys.Open(path) }
		files = append(files, File{Path: path, Executable: info.Mode()&0o100 != 0, Size: info.Size(), Open: open})
		return nil
	})
	files.Sort()
	return files, err
}
