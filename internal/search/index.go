package search

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkg/rank"
)

// An index's file has two sections: the digest of each document, and the bytes
// of the [rank.Index].
const (
	indexPrefix = "index-"
	maxIndexes  = 8
)

// index returns an index of the wanted skills, and the digest of each of its
// documents. It reads the bodies of only those skills that the cached index lacks.
func (s *Searcher) index(records []*record, wanted map[Digest]int) (*rank.Index, []Digest, error) {
	var names []string
	for _, r := range records {
		names = append(names, recordName(r.spec))
	}
	name := indexPrefix + hashOf(names...)
	index, indexed := s.loadIndex(name)
	isOwn := len(indexed) > 0
	if !isOwn {
		// Lists differ from project to project, but share most of their sources.
		if others := s.indexFiles(); len(others) > 0 {
			index, indexed = s.loadIndex(others[0].Name())
		}
	}
	var keep []int
	var digests []Digest
	has := map[Digest]bool{}
	for doc, d := range indexed {
		if _, ok := wanted[d]; ok {
			keep, digests, has[d] = append(keep, doc), append(digests, d), true
		}
	}
	if isOwn && len(keep) == len(indexed) && len(keep) == len(wanted) {
		return index, digests, nil
	}

	var added []rank.Document
	isWhole := true
	for _, r := range records {
		for i, e := range r.Entries {
			if e.Offer != NotOffered && !has[e.Digest] {
				isWhole = isWhole && s.loadBodies(r)
				doc := rank.Document{Name: e.Name, Description: e.Description}
				if r.bodies != nil {
					doc.Body = r.bodies[i]
				}
				added, digests, has[e.Digest] = append(added, doc), append(digests, e.Digest), true
			}
		}
	}
	index, err := index.Update(keep, added)
	if err == nil && isWhole && len(digests) > 0 {
		s.saveIndex(name, index, digests)
	}
	return index, digests, err
}

// loadBodies sets r.bodies, unless r's file has been replaced since it was read,
// or is damaged. It removes a damaged file, so that the next search downloads it.
func (s *Searcher) loadBodies(r *record) bool {
	if r.bodies != nil {
		return true
	}
	switch again := s.loadWithBodies(r.spec); {
	case slices.Equal(again.Entries, r.Entries):
		r.bodies = again.bodies
	case again.Checked.IsZero():
		_ = os.Remove(filepath.Join(s.Dir, recordName(r.spec)))
	}
	return r.bodies != nil
}

// loadIndex returns an empty index if the file is missing or cannot be used.
func (s *Searcher) loadIndex(name string) (*rank.Index, []Digest) {
	if sections, ok := s.read(name, 2); ok {
		var digests []Digest
		for d := range strings.FieldsSeq(string(sections[0])) {
			digests = append(digests, Digest(d))
		}
		if index, err := rank.Open(sections[1]); err == nil && index.Len() == len(digests) {
			return index, digests
		}
	}
	return &rank.Index{}, nil
}

func (s *Searcher) saveIndex(name string, index *rank.Index, digests []Digest) {
	var list []byte
	for _, d := range digests {
		list = append(append(list, d...), '\n')
	}
	_ = s.write(name, list, index.Bytes()) // the next search builds it again
	for i, file := range s.indexFiles() {
		if i >= maxIndexes {
			_ = os.Remove(filepath.Join(s.Dir, file.Name()))
		}
	}
}

// indexFiles lists the cached indexes, newest first.
func (s *Searcher) indexFiles() (files []fs.FileInfo) {
	entries, _ := os.ReadDir(s.Dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasPrefix(e.Name(), indexPrefix) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}
