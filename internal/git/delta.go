package git

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// This file is the deltified representation of gitformat-pack(5).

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
func applyDelta(w io.Writer, base io.ReaderAt, delta *bufio.Reader, size int64, a *unpackLimits) error {
	for {
		op, err := delta.ReadByte()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		from, n := io.Reader(delta), int64(op)
		if op&0x80 != 0 {
			var offset int64
			if offset, n, err = readCopy(delta, op); err != nil {
				return err
			}
			from = io.NewSectionReader(base, offset, n)
		}
		if size -= n; n == 0 || size < 0 {
			return errBadDelta
		}
		if err := a.charge(0); err != nil {
			return err
		}
		if _, err := io.CopyN(w, from, n); err != nil {
			return err
		}
	}
}

// readCopy reads the operands of a copy from the base. The low seven bits of op
// say which of the offset's four bytes and the length's three follow.
func readCopy(delta io.ByteReader, op byte) (offset, length int64, err error) {
	var operands [8]byte
	for i := range 7 {
		if op&(1<<i) != 0 {
			if operands[i], err = delta.ReadByte(); err != nil {
				return 0, 0, err
			}
		}
	}
	offset, length = int64(binary.LittleEndian.Uint32(operands[:4])), int64(binary.LittleEndian.Uint32(operands[4:]))
	if length == 0 {
		length = 1 << 16
	}
	return offset, length, nil
}
