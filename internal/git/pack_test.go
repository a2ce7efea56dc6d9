package git

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"io"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillpm/skillpm/internal/diag"
)

// packed encodes one object of a pack, which claims to be of that size.
func packed(kind plumbing.ObjectType, size int, base, data []byte) []byte {
	out := []byte{byte(kind)<<4 | byte(size&15)}
	if size > 15 {
		out[0] |= 0x80
		out = binary.AppendUvarint(out, uint64(size>>4))
	}
	buf := bytes.NewBuffer(append(out, base...))
	z := zlib.NewWriter(buf)
	must(z.Write(data))
	z.Close()
	return buf.Bytes()
}

func blob(data []byte) []byte { return packed(plumbing.BlobObject, len(data), nil, data) }

func delta(base []byte, size int, ops ...byte) []byte {
	data := append(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(base))), uint64(size)), ops...)
	id := plumbing.ComputeHash(plumbing.BlobObject, base)
	return packed(plumbing.REFDeltaObject, len(data), id[:], data)
}

func packOf(objects ...[]byte) []byte {
	pack := append(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects))), slices.Concat(objects...)...)
	sum := sha1.Sum(pack)
	return append(pack, sum[:]...)
}

func unpacked(t testing.TB, pack []byte) (*store, error) {
	s := must(newStore(t.TempDir()))
	t.Cleanup(func() { s.file.Close() })
	return s, s.unpack(bytes.NewReader(pack), sha1Digits)
}

var (
	hello    = []byte("hello world")
	goodPack = packOf(blob(hello), delta(hello, 11, 0x91, 6, 5, 1, '!', 0x90, 5))
	badPacks = map[string][]byte{
		"longer than it says":  packOf(packed(plumbing.BlobObject, 3, nil, hello)),
		"shorter than it says": packOf(packed(plumbing.BlobObject, 30, nil, hello)),
		"no base":              packOf(delta(hello, 1, 1, 'x')),
		"copy past the base":   packOf(blob(hello), delta(hello, 20, 0x90, 20)),
		"delta too long":       packOf(blob(hello), delta(hello, 1, 0x90, 5)),
		"delta too short":      packOf(blob(hello), delta(hello, 9, 0x90, 5)),
		"wrong checksum":       slices.Concat(goodPack[:len(goodPack)-20], make([]byte, 20)),
		"reserved type":        packOf(packed(5, len(hello), nil, hello)),
		"its own base":         packOf(packed(plumbing.OFSDeltaObject, 2, []byte{0}, []byte{0, 0})),
		"delta over its size":  packOf(blob(hello), packed(plumbing.OFSDeltaObject, 3, []byte{byte(len(blob(hello)))}, []byte{11, 5, 0x90, 5})),
		"reserved instruction": packOf(blob(hello), delta(hello, 0, 0)),
	}
)

func TestUnpack(t *testing.T) {
	s := must(unpacked(t, goodPack))
	want := []byte("world!hello")
	obj, _ := s.find(ID(plumbing.ComputeHash(plumbing.BlobObject, want).String()))
	if got := must(io.ReadAll(s.open(obj))); !bytes.Equal(got, want) {
		t.Errorf("the delta gives %q", got)
	}
	for name, pack := range badPacks {
		if _, err := unpacked(t, pack); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
	for n := range goodPack {
		if err := s.unpack(bytes.NewReader(goodPack[:n]), sha1Digits); err == nil {
			t.Errorf("accepted the first %d of %d bytes", n, len(goodPack))
		}
	}
}

func TestBombIsRefusedBeforeItInflates(t *testing.T) {
	base := make([]byte, 1<<16)
	for name, pack := range map[string][]byte{
		"count": []byte("PACK\x00\x00\x00\x02\x7f\x00\x00\x00"),
		"blob":  packOf(packed(plumbing.BlobObject, 1<<30, nil, base)),
		"delta": packOf(blob(base), delta(base, 1<<30, bytes.Repeat([]byte{0x80}, 1<<14)...)),
		// This one leaves too little of the allowance for its many instructions.
		"tiny copies": packOf(blob(base), delta(base, 511<<20, bytes.Repeat([]byte{0x90, 1}, 1<<17)...)),
	} {
		s, err := unpacked(t, pack)
		if written := must(s.file.Stat()).Size(); diag.CodeOf(err) != diag.Limit || written > 1<<20 {
			t.Errorf("%s: wrote %d bytes, error %v", name, written, err)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(goodPack)
	for _, pack := range badPacks {
		f.Add(pack)
	}
	f.Fuzz(func(t *testing.T, pack []byte) {
		s, _ := unpacked(t, pack)
		for id, obj := range s.objects {
			if actual := plumbing.ComputeHash(obj.kind, must(io.ReadAll(s.open(obj)))); actual.String() != string(id) {
				t.Errorf("%s is stored as %s", actual, id)
			}
		}
	})
}
