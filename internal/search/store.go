package search

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A record is what is known of one source. Its file has two sections: this
// struct, and then the bodies, which only a new index needs.
type record struct {
	spec manifest.Source

	Type    manifest.Type
	Ref     string // replaces spec's range or page in the source that is offered to `add`
	Commit  source.ID
	Version source.ID // changes when the skills do; "" if the source cannot tell
	Checked time.Time // when the source last answered; zero if it never has
	Failure *failure  // of the latest attempt
	Entries []Entry

	bodies []string // of Entries; nil until they are needed
}

type failure struct {
	Time    time.Time
	Code    diag.Code
	Message string
}

func (r *record) skill(i int) Skill {
	spec := r.spec
	spec.Type = r.Type
	if r.Ref != "" {
		spec.Ref, spec.Version, spec.Page = r.Ref, "", ""
	}
	return Skill{spec, r.Commit, r.Entries[i], r.spec}
}

func recordName(spec manifest.Source) string {
	spec.Location = spec.Location.Full()
	return "source-" + hashOf(spec.String(), spec.Plugin.Name, spec.Plugin.Marketplace)
}

// load returns the record of a source, which is empty if its file is missing or damaged.
func (s *Searcher) load(spec manifest.Source) *record { return s.loadSections(spec, 1) }

func (s *Searcher) loadWithBodies(spec manifest.Source) *record { return s.loadSections(spec, 2) }

func (s *Searcher) loadSections(spec manifest.Source, n int) *record {
	r := &record{spec: spec}
	sections, ok := s.read(recordName(spec), n)
	if !ok || gob.NewDecoder(bytes.NewReader(sections[0])).Decode(r) != nil || n > 1 && (json.Unmarshal(sections[1], &r.bodies) != nil || len(r.bodies) != len(r.Entries)) {
		return &record{spec: spec}
	}
	return r
}

func (s *Searcher) save(r *record) error {
	var head bytes.Buffer
	headErr := gob.NewEncoder(&head).Encode(r) // every search reads it, and JSON is several times slower
	bodies, bodiesErr := json.Marshal(r.bodies)
	if err := errors.Join(headErr, bodiesErr); err != nil {
		return err
	}
	return s.write(recordName(r.spec), head.Bytes(), bodies)
}

// A sectionHeader comes before each section of a file.
type sectionHeader struct{ Size, Checksum uint32 }

// read returns the first n sections of a file, if they are intact.
func (s *Searcher) read(name string, n int) (sections [][]byte, ok bool) {
	if s.Dir == "" {
		return nil, false
	}
	f, err := os.Open(filepath.Join(s.Dir, name))
	if err != nil {
		return nil, false
	}
	defer f.Close()
	info, err := f.Stat()
	var offset int64
	for range n {
		var h sectionHeader
		headerSize := int64(binary.Size(h))
		if err != nil || binary.Read(io.NewSectionReader(f, offset, headerSize), binary.LittleEndian, &h) != nil || int64(h.Size) > info.Size() {
			return nil, false
		}
		data, err := atomicfile.ReadAt(f, offset+headerSize, int64(h.Size))
		if err != nil || crc32.ChecksumIEEE(data) != h.Checksum {
			return nil, false
		}
		sections, offset = append(sections, data), offset+headerSize+int64(h.Size)
	}
	return sections, true
}

func (s *Searcher) write(name string, sections ...[]byte) error {
	if s.Dir == "" {
		return nil
	}
	var file bytes.Buffer
	for _, data := range sections {
		_ = binary.Write(&file, binary.LittleEndian, sectionHeader{uint32(len(data)), crc32.ChecksumIEEE(data)})
		file.Write(data)
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	return atomicfile.WriteIn(s.Dir, name, file.Bytes(), 0o600)
}
