package skill

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	iofs "io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// FileName is the file that makes a folder a skill.
const FileName = "SKILL.md"

// A File is one regular file of a skill. Its bytes are read on demand, so
// that holding a skill costs the same whatever the size of its assets.
type File struct {
	Path       string // slash-separated, relative to the skill's folder
	Executable bool
	Size       int64
	Open       func() (io.ReadCloser, error) // safe for concurrent use
}

// NewFile returns a File that holds data.
func NewFile(path string, data []byte, executable bool) File {
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	return File{Path: path, Executable: executable, Size: int64(len(data)), Open: open}
}

// SectionFile returns a File that reads content, which must never change. It
// is hashed at most once.
func SectionFile(path string, content *io.SectionReader, executable bool) File {
	read := func() *io.SectionReader { return io.NewSectionReader(content.Outer()) }
	sum := sync.OnceValues(func() ([sha256.Size]byte, error) { return sumOf(read()) })
	open := func() (io.ReadCloser, error) { return section{read(), sum}, nil }
	return File{Path: path, Executable: executable, Size: content.Size(), Open: open}
}

// A section is an open SectionFile. The sum is here and not in the File, so
// that a File whose Open is replaced cannot keep it.
type section struct {
	*io.SectionReader
	sum func() ([sha256.Size]byte, error)
}

func (section) Close() error { return nil }

// DiskFile returns a File that reads the regular file at name, which info
// describes.
func DiskFile(path, name string, info iofs.FileInfo) File {
	// O_NONBLOCK has no effect on a regular file, but saves package os four system
	// calls.
	open := func() (io.ReadCloser, error) { return os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) }
	return File{Path: path, Executable: info.Mode()&0o100 != 0, Size: info.Size(), Open: open}
}

// Bytes reads the whole file.
func (f File) Bytes() ([]byte, error) {
	buf := bytes.NewBuffer(make([]byte, 0, f.Size+bytes.MinRead))
	_, err := f.WriteTo(buf)
	return buf.Bytes(), err
}

// WriteTo streams the file to w.
func (f File) WriteTo(w io.Writer) (int64, error) {
	r, err := f.Open()
	if err != nil {
		return 0, err
	}
	defer r.Close()
	return copyPooled(w, r)
}

// Sum returns the file's SHA-256.
func (f File) Sum() ([sha256.Size]byte, error) {
	r, err := f.Open()
	if err != nil {
		return [sha256.Size]byte{}, err
	}
	defer r.Close()
	if s, ok := r.(section); ok {
		return s.sum()
	}
	return sumOf(r)
}

func sumOf(r io.Reader) ([sha256.Size]byte, error) {
	h := sha256.New()
	_, err := copyPooled(h, r)
	return [sha256.Size]byte(h.Sum(nil)), err
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// copyPooled is io.Copy with shared buffers. Allocating one for each of a skill's
// many small files costs more than hashing them.
func copyPooled(w io.Writer, r io.Reader) (int64, error) {
	buf := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buf)
	// The wrappers hide ReadFrom and WriteTo, which would bring buffers of their own.
	return io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, buf[:])
}

// Files is the content of a skill, sorted by the bytes of each path. The one
// list feeds installing, hashing, linting and verifying.
type Files []File

// Sort puts the files in the order that the other methods rely on.
func (fs Files) Sort() {
	slices.SortFunc(fs, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

func (fs Files) search(path string) (int, bool) {
	return slices.BinarySearchFunc(fs, path, func(f File, p string) int { return strings.Compare(f.Path, p) })
}

// Find returns the file at path.
func (fs Files) Find(path string) (File, bool) {
	if i, ok := fs.search(path); ok {
		return fs[i], true
	}
	return File{}, false
}

// With returns a copy of fs with f added. It replaces any file with the same
// path.
func (fs Files) With(f File) Files {
	out := slices.Clone(fs)
	i, ok := fs.search(f.Path)
	if !ok {
		return slices.Insert(out, i, f)
	}
	out[i] = f
	return out
}

// Filter returns the files for which keep is true.
func (fs Files) Filter(keep func(File) bool) Files {
	return slices.DeleteFunc(slices.Clone(fs), func(f File) bool { return !keep(f) })
}

// Paths lists every file's path.
func (fs Files) Paths() []string {
	var paths []string
	for _, f := range fs {
		paths = append(paths, f.Path)
	}
	return paths
}

// Executables lists the files with the executable bit, which Hash leaves out.
func (fs Files) Executables() []string {
	return fs.Filter(func(f File) bool { return f.Executable }).Paths()
}

// Hash returns the "h1:" hash of the files. In the skill's folder, this gives
// the same digest in hexadecimal:
//
//	find . -type f | cut -c3- | LC_ALL=C sort | tr '\n' '\0' | xargs -0 sha256sum | sha256sum
func (fs Files) Hash() (string, error) {
	// This is dirhash.Hash1, which cannot use a sum that is already known.
	h := sha256.New()
	for _, f := range fs {
		if strings.Contains(f.Path, "\n") {
			return "", fmt.Errorf("cannot hash %q, because its name has a newline", f.Path)
		}
		sum, err := f.Sum()
		if err != nil {
			return "", err
		}
		fmt.Fprintf(h, "%x  %s\n", sum, f.Path)
	}
	return "h1:" + base64.StdEncoding.EncodeToString(h.Sum(nil)), nil
}
