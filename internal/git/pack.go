package git

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// countingReader also hides any Seek method from go-git's scanner.
type countingReader struct {
	r io.Reader
	n int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	return n, err
}

// unpack adds the objects of a pack to s as they arrive.
func (s *store) unpack(pack io.Reader) error {
	in := &countingReader{r: pack}
	u := unpacker{
		store:     s,
		scanner:   packfile.NewScanner(in),
		allowance: allowance{received: func() int64 { return in.n }},
		byOffset:  map[int64]object{},
	}
	_, count, err := u.scanner.Header()
	for ; err == nil && count > 0; count-- {
		err = u.next()
	}
	if err == nil {
		_, err = u.scanner.Checksum()
	}
	return err
}

type unpacker struct {
	store     *store
	scanner   *packfile.Scanner
	allowance allowance
	byOffset  map[int64]object
}

func (u *unpacker) next() error {
	header, err := u.scanner.NextObjectHeader()
	if err != nil {
		return err
	}
	if err := u.allowance.charge(header.Length); err != nil {
		return err
	}
	data, err := u.scanner.ReadObject()
	if err != nil {
		return err
	}
	defer data.Close()

	kind, size := header.Type, header.Length
	fill := func(w io.Writer) error {
		_, err := io.Copy(w, data)
		return err
	}
	if kind.IsDelta() {
		base, ok := u.byOffset[header.OffsetReference]
		if kind == plumbing.REFDeltaObject {
			base, ok = u.store.find(ID(header.Reference.String()))
		}
		if !ok {
			return fmt.Errorf("%w: a delta comes before its base", errUnsupported)
		}
		delta := bufio.NewReader(data)
		if size, err = deltaSize(delta, base.size); err != nil {
			return err
		}
		if err := u.allowance.charge(size); err != nil {
			return err
		}
		kind = base.kind
		fill = func(w io.Writer) error { return applyDelta(w, u.store.open(base), delta, size) }
	}
	_, u.byOffset[header.Offset], err = u.store.add(kind, size, sha1Digits, fill)
	return err
}

var errBadDelta = errors.New("the pack holds a malformed delta")

// deltaSize reads a delta's header, and returns the size of its result.
func deltaSize(delta *bufio.Reader, baseSize int64) (int64, error) {
	from, err := binary.ReadUvarint(delta)
	if err != nil {
		return 0, err
	}
	if int64(from) != baseSize {
		return 0, errBadDelta
	}
	to, err := binary.ReadUvarint(delta)
	return int64(to), err
}

// applyDelta streams the result of a delta to w. go-git's appliers either hold
// base and result in memory, or read base again for each backward copy.
func applyDelta(w io.Writer, base io.ReaderAt, delta *bufio.Reader, size int64) error {
	for {
		op, err := delta.ReadByte()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		from, n := io.Reader(delta), int64(op)
		if op&0x80 != 0 {
			// The low seven bits say which bytes of offset and length follow.
			var operand int64
			for i := range 7 {
				if op&(1<<i) != 0 {
					b, err := delta.ReadByte()
					if err != nil {
						return err
					}
					operand |= int64(b) << (8 * i)
				}
			}
			if n = operand >> 32; n == 0 {
				n = 1 << 16
			}
			from = io.NewSectionReader(base, operand&0xFFFFFFFF, n)
		}
		if size -= n; n == 0 || size < 0 {
			return errBadDelta
		}
		if _, err := io.CopyN(w, from, n); err != nil {
			return err
		}
	}
}
