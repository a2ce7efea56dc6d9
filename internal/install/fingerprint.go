package install

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/skillpm/skillpm/internal/filestamp"
)

// A Fingerprint identifies a version together with the metadata of the files on
// disk that hold it. Any write to one of those files changes the fingerprint, so
// a folder that was once read and found intact is still intact while its
// fingerprint stays the same. The zero Fingerprint identifies nothing.
type Fingerprint [16]byte

// fingerprint returns that of the folder's wanted version. It is zero if a file
// is missing, or if a later write might not show in the metadata.
func (t *Tree) fingerprint(f *folder) Fingerprint {
	// A copy of an own skill counts as intact with other line ends, so its sums are unknown.
	if t.WasIntact == nil || f.want == nil || f.role != installed && f.role != copied {
		return Fingerprint{}
	}
	data := append(make([]byte, 0, 512), f.want.Hash...)
	for _, name := range f.want.paths() {
		file := f.found.Files[name]
		if !file.IsRegular() {
			return Fingerprint{}
		}
		s, ok := filestamp.Of(file.Info)
		if !ok || s.IsRacy(t.started) {
			return Fingerprint{}
		}
		for _, n := range []uint64{uint64(s.Size), s.Inode, uint64(s.Mode), uint64(s.Modified), uint64(s.Changed)} {
			data = binary.LittleEndian.AppendUint64(data, n)
		}
	}
	for _, name := range f.want.Executables {
		data = append(append(data, name...), 0)
	}
	sum := sha256.Sum256(data)
	return Fingerprint(sum[:])
}

// compareUnlessKnown is compare, but it reads no file of a folder that is known
// to be intact. Such a folder needs no change, so every file that a plan
// replaces or removes has been read.
func (t *Tree) compareUnlessKnown(f *folder) error {
	fingerprint := t.fingerprint(f)
	if fingerprint != (Fingerprint{}) && t.WasIntact(fingerprint) {
		for name, sums := range f.want.sums {
			f.disk[name] = diskFile{sums: sums[:1:1]}
		}
	}
	err := t.compare(f)
	if err == nil && f.isIntact() {
		f.fingerprint = fingerprint
	}
	return err
}

// Intact returns the fingerprints of the folders that hold their wanted
// versions, copies included. They are for a later [Target.WasIntact].
func (t *Tree) Intact() []Fingerprint {
	var intact []Fingerprint
	for _, d := range append([]*directory{t.skills}, t.others...) {
		for _, f := range d.folders {
			if f.fingerprint != (Fingerprint{}) {
				intact = append(intact, f.fingerprint)
			}
		}
	}
	return intact
}
