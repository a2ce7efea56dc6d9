package fstxn

import (
	"bytes"
	"errors"
	"io/fs"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/skill"
)

// maxFileSize limits the files that are read whole, such as the manifest and the lock.
const maxFileSize = 256 << 20

// A File is a small file as it was read. A transaction that replaces it fails
// if it has changed since.
type File struct {
	Path Path
	Data []byte // nil if there is no such file

	mode  fs.FileMode
	stamp Stamp
}

// ReadFile reads the file at name, through symlinks that stay inside the Root.
// A missing file is not an error.
func (r *Root) ReadFile(name string) (File, error) {
	p, err := r.Resolve(name)
	if err != nil {
		return File{}, err
	}
	return r.read(p)
}

// ReadState reads the state file, which is the only file in StateDir that a
// transaction may write.
func (r *Root) ReadState() (File, error) { return r.read(r.stateFile()) }

func (r *Root) read(p Path) (File, error) {
	info, err := r.fs.Stat(string(p))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return File{Path: p}, nil
	case err != nil:
		return File{}, err
	case !info.Mode().IsRegular() || info.Size() > maxFileSize:
		return File{}, diag.New(diag.Occupied, "%s is not a regular file of at most 256 MiB", r.ShowPath(p)).WithHint("move it away")
	}
	data, err := r.fs.ReadFile(string(p))
	return File{p, data, info.Mode().Perm(), fileStamp(info)}, err
}

// Write returns the op that gives the file new content, or removes it if data
// is nil. It returns false if the file is already that way.
func (f File) Write(data []byte) (Op, bool) {
	switch {
	case bytes.Equal(f.Data, data) && (f.Data == nil) == (data == nil):
		return Op{}, false
	case data == nil:
		return Remove(f.Path, f.stamp), true
	}
	op := PutFile(f.Path, skill.NewFile("", data, false))
	if f.Data != nil {
		op.kind, op.before, op.mode, op.previous = swap, f.stamp, f.mode, f.Data
	}
	return op, true
}
