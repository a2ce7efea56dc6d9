package git

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"
	"github.com/klauspost/compress/zlib"
)

// This file reads the pack format of gitformat-pack(5). go-git's scanner is
// tied to SHA-1 and to compress/zlib, and takes twice as long.

var errBadPack = errors.New("the pack is malformed")

// readPackHeader returns the number of objects in a pack.
func readPackHeader(pack io.Reader) (uint32, error) {
	var header [12]byte
	if _, err := io.ReadFull(pack, header[:]); err != nil {
		return 0, err
	}
	if string(header[:8]) != "PACK\x00\x00\x00\x02" {
		return 0, errBadPack
	}
	return binary.BigEndian.Uint32(header[8:]), nil
}

// A summingReader counts a pack's bytes, and hashes all of them but the last
// few, which may turn out to be the checksum.
type summingReader struct {
	r    io.Reader
	n    int64
	sum  hash.Hash
	tail []byte
}

func (s *summingReader) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	s.n, s.tail = s.n+int64(n), append(s.tail, p[:n]...)
	if cut := len(s.tail) - s.sum.Size(); cut > 0 {
		s.sum.Write(s.tail[:cut])
		s.tail = append(s.tail[:0], s.tail[cut:]...)
	}
	return n, err
}

// unpack adds the objects of a pack to s as they arrive. digits is the length
// of the repository's object names.
func (s *store) unpack(pack io.Reader, digits int) error {
	raw := &summingReader{r: pack, sum: newHash(digits)}
	u := unpacker{
		store:    s,
		digits:   digits,
		raw:      raw,
		in:       bufio.NewReaderSize(raw, 32<<10),
		delta:    bufio.NewReader(nil),
		limits:   unpackLimits{received: func() int64 { return raw.n }},
		byOffset: map[int64]object{},
	}
	count, err := readPackHeader(u.in)
	if count > maxObjects {
		return errTooManyObjects()
	}
	for ; err == nil && count > 0; count-- {
		err = u.next()
	}
	if err != nil {
		return err
	}
	checksum := make([]byte, digits/2)
	if _, err := io.ReadFull(u.in, checksum); err != nil {
		return err
	}
	if !bytes.Equal(checksum, raw.sum.Sum(nil)) {
		return errors.New("the pack does not match its checksum")
	}
	return nil
}

type unpacker struct {
	store    *store
	digits   int
	raw      *summingReader
	in       *bufio.Reader // the inflater has a fast path for this type
	limits   unpackLimits
	byOffset map[int64]object

	// These are reused for each object.
	inflater io.ReadCloser
	delta    *bufio.Reader
	base     bytes.Buffer
}

func (u *unpacker) next() error {
	offset := u.raw.n - int64(u.in.Buffered())
	kind, size, err := u.readHeader()
	if err != nil {
		return err
	}
	if err := u.limits.chargeObject(size); err != nil {
		return err
	}
	var base object
	if kind.IsDelta() {
		if base, err = u.findBase(kind, offset); err != nil {
			return err
		}
	}
	if u.inflater == nil {
		u.inflater, err = zlib.NewReader(u.in)
	} else {
		err = u.inflater.(zlib.Resetter).Reset(u.in, nil)
	}
	if err != nil {
		return err
	}
	// Asking for one byte too many takes the inflater to the end of its stream.
	data := &io.LimitedReader{R: u.inflater, N: size + 1}

	fill := func(w io.Writer) error {
		_, err := io.Copy(w, data)
		return err
	}
	if kind.IsDelta() {
		u.delta.Reset(data)
		if size, err = deltaSize(u.delta, base.size); err != nil {
			return err
		}
		if err := u.limits.charge(size); err != nil {
			return err
		}
		from, err := u.openBase(base, size)
		if err != nil {
			return err
		}
		kind = base.kind
		fill = func(w io.Writer) error { return applyDelta(w, from, u.delta, size, &u.limits) }
	}
	if u.byOffset[offset], err = u.store.add(kind, size, u.digits, fill); err == nil && data.N != 1 {
		return errBadPack
	}
	return err
}

// readHeader returns the type of the next object, and the size that it inflates to.
func (u *unpacker) readHeader() (kind plumbing.ObjectType, size int64, err error) {
	first, err := u.in.ReadByte()
	var high uint64
	if first&0x80 != 0 {
		high, err = binary.ReadUvarint(u.in)
	}
	if kind = plumbing.ObjectType(first >> 4 & 7); kind == plumbing.InvalidObject || kind == 5 || high >= 1<<58 {
		return 0, 0, cmp.Or(err, errBadPack)
	}
	return kind, int64(high<<4) | int64(first&15), err
}

// findBase reads which object the delta at offset applies to.
func (u *unpacker) findBase(kind plumbing.ObjectType, offset int64) (base object, err error) {
	var ok bool
	if kind == plumbing.OFSDeltaObject {
		var distance int64
		distance, err = gitbinary.ReadVariableWidthInt(u.in)
		base, ok = u.byOffset[offset-distance]
	} else {
		id := make([]byte, u.digits/2)
		_, err = io.ReadFull(u.in, id)
		base, ok = u.store.find(ID(hex.EncodeToString(id)))
	}
	if err == nil && !ok {
		err = fmt.Errorf("%w: a delta comes before its base", errUnsupported)
	}
	return base, err
}

// openBase returns the base of a delta whose result has the given size. A delta
// copies many short runs, so a small base is read whole. One that is far larger
// than the result is not, because the limits count only the result.
func (u *unpacker) openBase(base object, size int64) (io.ReaderAt, error) {
	if base.size > 1<<20 || base.size > 8*size {
		return u.store.open(base), nil
	}
	u.base.Reset()
	u.base.Grow(int(base.size) + bytes.MinRead)
	_, err := u.base.ReadFrom(u.store.open(base))
	return bytes.NewReader(u.base.Bytes()), err
}
