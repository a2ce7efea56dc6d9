package git

import (
	"bufio"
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

// unpack adds the objects of a pack to s as they arrive. digits is the length
// of the repository's object names.
func (s *store) unpack(pack io.Reader, digits int) error {
	in := &countingReader{r: pack}
	u := unpacker{
		store:    s,
		digits:   digits,
		scanner:  packfile.NewScanner(in),
		limits:   unpackLimits{received: func() int64 { return in.n }},
		byOffset: map[int64]object{},
	}
	_, count, err := u.scanner.Header()
	if count > maxObjects {
		return errTooManyObjects()
	}
	for ; err == nil && count > 0; count-- {
		err = u.next()
	}
	// go-git can check only a SHA-1 trailer. Each object is named by its own hash in any case.
	if err == nil && digits == sha1Digits {
		_, err = u.scanner.Checksum()
	}
	return err
}

type unpacker struct {
	store    *store
	digits   int
	scanner  *packfile.Scanner
	limits   unpackLimits
	byOffset map[int64]object
}

func (u *unpacker) next() error {
	header, err := u.scanner.NextObjectHeader()
	if err != nil {
		return err
	}
	if err := u.limits.chargeObject(header.Length); err != nil {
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
		if err := u.limits.charge(size); err != nil {
			return err
		}
		kind = base.kind
		fill = func(w io.Writer) error { return applyDelta(w, u.store.open(base), delta, size, &u.limits) }
	}
	u.byOffset[header.Offset], err = u.store.add(kind, size, u.digits, fill)
	return err
}
