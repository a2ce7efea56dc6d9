package skill

import (
	"bytes"
	"strconv"

	"github.com/skillpm/skillpm/internal/text/lazy"
)

// An LFSPointer is the text that git stores in place of a file in Git LFS.
type LFSPointer struct {
	OID  string // the file's SHA-256, in hexadecimal
	Size int64
	// Extended says that a program must convert the object to get the file.
	Extended bool
}

// lfsPointer is the whole of a pointer. Like git-lfs, it allows CRLF and a
// missing last newline, which editors and checkouts cause.
var lfsPointer = lazy.Regexp(`^version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n` +
	`((?:ext-\d-\w+ sha256:[0-9a-f]{64}\r?\n)*)oid sha256:([0-9a-f]{64})\r?\nsize (\d+)(?:\r?\n)*$`)

// LFSPointer parses f as a Git LFS pointer. It reports false for any other
// file, including one that quotes a pointer among other text.
func (f File) LFSPointer() (LFSPointer, bool) {
	const shortest, longest = 120, 1023
	if f.Size < shortest || f.Size > longest {
		return LFSPointer{}, false
	}
	data, err := f.Bytes()
	if err != nil || !bytes.HasPrefix(data, []byte("version ")) {
		return LFSPointer{}, false
	}
	m := lfsPointer().FindSubmatch(data)
	if m == nil {
		return LFSPointer{}, false
	}
	size, err := strconv.ParseInt(string(m[3]), 10, 64)
	return LFSPointer{OID: string(m[2]), Size: size, Extended: len(m[1]) > 0}, err == nil
}

// LFSPointers lists the files that are Git LFS pointers.
func (fs Files) LFSPointers() []string {
	var paths []string
	for _, f := range fs {
		if _, ok := f.LFSPointer(); ok {
			paths = append(paths, f.Path)
		}
	}
	return paths
}
