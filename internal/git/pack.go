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
	"sync/atomic"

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
	n    atomic.Int64
	sum  hash.Hash
	tail []byte
}

func (s *summingReader) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	s.n.Add(int64(n))
	s.tail = append(s.tail, p[:n]...)
	if cut := len(s.tail) - s.sum.Size(); cut > 0 {
		s.sum.Write(s.tail[:cut])
		s.tail = append(s.tail[:0], s.tail[cut:]...)
	}
	return n, err
}

// unpack adds the objects of a pack to s as they arrive. digits is the length
// of the repository's object names.
//
// Inflating is most of the work, and cannot be split. So a second goroutine does
// all the rest. It gets each object through a pipe, as an objectHeader and the
// inflated bytes.
func (s *store) unpack(pack io.Reader, digits int) error {
	const bufferSize = 128 << 10
	raw := &summingReader{r: pack, sum: newHash(digits)}
	r, w := io.Pipe()
	stored := make(chan error)
	go func() {
		u := unpacker{store: s, digits: digits, limits: unpackLimits{received: raw.n.Load}, byOffset: map[int64]object{}, delta: bufio.NewReader(nil)}
		err := u.addAll(bufio.NewReaderSize(r, bufferSize))
		r.CloseWithError(err)
		stored <- err
	}()
	out := bufio.NewWriterSize(w, bufferSize)
	err := inflatePack(out, raw, digits)
	_ = out.Flush() // it fails only if the other goroutine has
	w.CloseWithError(err)
	return cmp.Or(<-stored, err)
}

// An objectHeader describes one object of a pack.
type objectHeader struct {
	Kind         plumbing.ObjectType
	Offset, Size int64 // its place in the pack, and the size that it inflates to
	// A delta names its base in one of these ways.
	BaseOffset int64
	BaseID     [sha256Digits / 2]byte
}

// inflatePack writes each object's header and bytes to out, and checks the pack's checksum.
func inflatePack(out *bufio.Writer, raw *summingReader, digits int) error {
	in := bufio.NewReaderSize(raw, 32<<10) // the inflater has a fast path for this type
	count, err := readPackHeader(in)
	if err != nil {
		return err
	} else if count > maxObjects {
		return errTooManyObjects()
	}
	var inflater io.ReadCloser
	for range count {
		h, err := readObjectHeader(in, raw.n.Load()-int64(in.Buffered()), digits)
		if err != nil {
			return err
		}
		if inflater == nil {
			inflater, err = zlib.NewReader(in)
		} else {
			err = inflater.(zlib.Resetter).Reset(in, nil)
		}
		if err := cmp.Or(binary.Write(out, binary.LittleEndian, h), err); err != nil {
			return err
		}
		if _, err := io.CopyN(out, inflater, h.Size); err != nil {
			return err
		}
		// This takes the inflater to the end of its stream.
		if extra, err := io.CopyN(io.Discard, inflater, 1); extra > 0 || err != io.EOF { //nolint:errorlint // only a clean end will do
			return cmp.Or(err, errBadPack)
		}
	}
	checksum := make([]byte, digits/2)
	if _, err := io.ReadFull(in, checksum); err != nil {
		return err
	}
	if !bytes.Equal(checksum, raw.sum.Sum(nil)) {
		return errors.New("the pack does not match its checksum")
	}
	return nil
}

func readObjectHeader(in *bufio.Reader, offset int64, digits int) (h objectHeader, err error) {
	first, err := in.ReadByte()
	var high uint64
	if first&0x80 != 0 {
		high, err = binary.ReadUvarint(in)
	}
	if err != nil || high >= 1<<58 {
		return h, cmp.Or(err, errBadPack)
	}
	h = objectHeader{Kind: plumbing.ObjectType(first >> 4 & 7), Offset: offset, Size: int64(high<<4) | int64(first&15)}
	switch h.Kind {
	case plumbing.CommitObject, plumbing.TreeObject, plumbing.BlobObject, plumbing.TagObject:
	case plumbing.OFSDeltaObject:
		var distance int64
		distance, err = gitbinary.ReadVariableWidthInt(in)
		h.BaseOffset = offset - distance
	case plumbing.REFDeltaObject:
		_, err = io.ReadFull(in, h.BaseID[:digits/2])
	default:
		err = errBadPack
	}
	return h, err
}

// An unpacker stores what inflatePack writes.
type unpacker struct {
	store    *store
	digits   int
	limits   unpackLimits
	byOffset map[int64]object

	// These are reused for each delta.
	delta *bufio.Reader
	base  bytes.Buffer
}

func (u *unpacker) addAll(in io.Reader) error {
	for {
		var h objectHeader
		if err := binary.Read(in, binary.LittleEndian, &h); err == io.EOF { //nolint:errorlint // only a clean end will do
			return nil
		} else if err != nil {
			return err
		}
		if err := u.add(h, io.LimitReader(in, h.Size)); err != nil {
			return err
		}
	}
}

func (u *unpacker) add(h objectHeader, data io.Reader) (err error) {
	if err := u.limits.chargeObject(h.Size); err != nil {
		return err
	}
	kind, size := h.Kind, h.Size
	fill := func(w io.Writer) error {
		_, err := io.Copy(w, data)
		return err
	}
	if kind.IsDelta() {
		base, ok := u.byOffset[h.BaseOffset]
		if kind == plumbing.REFDeltaObject {
			base, ok = u.store.find(ID(hex.EncodeToString(h.BaseID[:u.digits/2])))
		}
		if !ok {
			return fmt.Errorf("%w: a delta comes before its base", errUnsupported)
		}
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
	u.byOffset[h.Offset], err = u.store.add(kind, size, u.digits, fill)
	return err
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
