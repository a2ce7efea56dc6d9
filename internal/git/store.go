package git

import (
	"bufio"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

// A store holds fetched objects, inflated, end to end in one temporary file,
// so that memory does not grow with their size. It names each object by
// hashing it, so no server can pass off one for another.
//
// One goroutine may add while others read.
type store struct {
	file  *os.File
	w     *bufio.Writer
	end   int64
	blobs int

	mu      sync.RWMutex
	objects map[ID]object
}

type object struct {
	kind         plumbing.ObjectType
	offset, size int64
}

func newStore(dir string) (*store, error) {
	file, err := os.CreateTemp(dir, "objects")
	if err != nil {
		return nil, err
	}
	return &store{file: file, w: bufio.NewWriterSize(nil, 64<<10), objects: map[ID]object{}}, nil
}

// A diskError is a failure to write locally. Neither a retry nor another back
// end would help.
type diskError struct{ error }

func (e diskError) Unwrap() error { return e.error }

type diskWriter struct{ w io.Writer }

func (d diskWriter) Write(p []byte) (int, error) {
	n, err := d.w.Write(p)
	if err != nil {
		err = diskError{err}
	}
	return n, err
}

// newHash returns the hash function of a repository whose object names have that many digits.
func newHash(digits int) hash.Hash {
	if digits == sha256Digits {
		return sha256.New()
	}
	return sha1.New()
}

// add stores the object of size bytes that fill writes. digits is the length
// of the repository's object names.
func (s *store) add(kind plumbing.ObjectType, size int64, digits int, fill func(io.Writer) error) (object, error) {
	sum := newHash(digits)
	fmt.Fprintf(sum, "%s %d\x00", kind, size)
	at := io.NewOffsetWriter(s.file, s.end)
	s.w.Reset(io.MultiWriter(diskWriter{at}, sum))
	if err := fill(s.w); err != nil {
		return object{}, err
	}
	if err := s.w.Flush(); err != nil {
		return object{}, err
	}
	if written, _ := at.Seek(0, io.SeekCurrent); written != size {
		return object{}, io.ErrUnexpectedEOF
	}
	id, obj := ID(hex.EncodeToString(sum.Sum(nil))), object{kind, s.end, size}
	s.end += size
	if kind == plumbing.BlobObject {
		s.blobs++
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[id] = obj
	return obj, nil
}

func (s *store) find(id ID) (object, bool) {
	if s == nil {
		return object{}, false
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	obj, ok := s.objects[id]
	return obj, ok
}

func (s *store) open(obj object) *io.SectionReader {
	return io.NewSectionReader(s.file, obj.offset, obj.size)
}
