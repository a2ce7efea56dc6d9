package install

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A sum is a file's SHA-256 with CRLF read as LF, since a change of line ends
// is git's doing and no edit.
type sum string

// A summer computes a sum from a stream.
type summer struct {
	hash   hash.Hash
	heldCR bool // the last byte seen was a CR, and is not hashed yet
}

func newSummer() *summer { return &summer{hash: sha256.New()} }

func (s *summer) Write(p []byte) (int, error) {
	n := len(p)
	for len(p) > 0 {
		if s.heldCR && p[0] != '\n' {
			s.hash.Write([]byte{'\r'})
		}
		var before []byte
		before, p, _ = bytes.Cut(p, []byte{'\r'})
		s.hash.Write(before)
		s.heldCR = p != nil
	}
	return n, nil
}

func (s *summer) sum() sum {
	_, _ = s.Write([]byte{0}) // settles a CR at the very end
	return sum(hex.EncodeToString(s.hash.Sum(nil)))
}

// A digest tells a file's content exactly, and apart from its line ends.
type digest struct {
	exact [sha256.Size]byte
	loose sum
}

func digestOf(f skill.File) (digest, error) {
	exact, loose := sha256.New(), newSummer()
	_, err := f.WriteTo(io.MultiWriter(exact, loose))
	return digest{[sha256.Size]byte(exact.Sum(nil)), loose.sum()}, err
}

func sumOf(f skill.File) (sum, error) {
	s := newSummer()
	_, err := f.WriteTo(s)
	return s.sum(), err
}
