// Package patch compares, patches and merges the files of a skill.
//
// A patch is a diff in git's format, with the paths a/FILE and b/FILE relative
// to the skill's folder, so `git apply` reads it too. One that Diff writes
// holds no carriage return: a change to such lines is stored as binary data.
// That lets Normalize undo whatever git or an editor does to a patch file's
// line ends. So is a change near "$Id", which git's ident attribute rewrites.
package patch

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A Kind is what happened to a file.
type Kind string

// The kinds.
const (
	Added    Kind = "added"
	Modified Kind = "modified" // in its bytes or its executable bit
	Deleted  Kind = "deleted"
)

// A Change is one file that differs.
type Change struct {
	Path string
	Kind Kind
}

// Changes lists the files that differ, sorted by path.
func Changes(before, after skill.Files) ([]Change, error) {
	var changes []Change
	for _, path := range allPaths(before, after) {
		a, b := find(before, path), find(after, path)
		switch same, err := sameFile(a, b); {
		case err != nil:
			return nil, err
		case a == nil:
			changes = append(changes, Change{path, Added})
		case b == nil:
			changes = append(changes, Change{path, Deleted})
		case !same:
			changes = append(changes, Change{path, Modified})
		}
	}
	return changes, nil
}

func allPaths(a, b skill.Files) []string {
	paths := slices.Concat(a.Paths(), b.Paths())
	slices.Sort(paths)
	return slices.Compact(paths)
}

// find returns the file at path. Throughout this package, nil is a file that
// does not exist.
func find(files skill.Files, path string) *skill.File {
	if f, ok := files.Find(path); ok {
		return &f
	}
	return nil
}

func content(f *skill.File) ([]byte, error) {
	if f == nil {
		return nil, nil
	}
	return f.Bytes()
}

func sameFile(a, b *skill.File) (bool, error) {
	if a != nil && b != nil && a.Executable != b.Executable {
		return false, nil
	}
	return sameBytes(a, b)
}

// sameBytes compares a piece at a time, since an asset may be large.
func sameBytes(a, b *skill.File) (bool, error) {
	if a == nil || b == nil || a.Size != b.Size {
		return a == nil && b == nil, nil
	}
	ra, err := a.Open()
	if err != nil {
		return false, err
	}
	defer ra.Close()
	rb, err := b.Open()
	if err != nil {
		return false, err
	}
	defer rb.Close()

	const pieceSize = 64 << 10
	var pa, pb bytes.Buffer
	for {
		if err := errors.Join(readPiece(&pa, ra, pieceSize), readPiece(&pb, rb, pieceSize)); err != nil {
			return false, err
		}
		if same := bytes.Equal(pa.Bytes(), pb.Bytes()); !same || pa.Len() < pieceSize {
			return same, nil
		}
	}
}

func readPiece(piece *bytes.Buffer, r io.Reader, size int64) error {
	piece.Reset()
	_, err := piece.ReadFrom(io.LimitReader(r, size))
	return err
}

// anyBinary applies git's test: a zero byte among a file's first 8000.
func anyBinary(files ...*skill.File) (bool, error) {
	var head bytes.Buffer
	for _, f := range files {
		if f == nil {
			continue
		}
		r, err := f.Open()
		if err != nil {
			return false, err
		}
		if err := errors.Join(readPiece(&head, r, 8000), r.Close()); err != nil {
			return false, err
		}
		if bytes.IndexByte(head.Bytes(), 0) >= 0 {
			return true, nil
		}
	}
	return false, nil
}
