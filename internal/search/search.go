// Package search finds skills in a list of sources, without telling any of them
// what is being looked for.
//
// It keeps a record of each source: the name, description, cost, licence and
// body of every skill. A record is checked against its source once a day, and
// is replaced only when the source has changed. Queries are answered from the
// records, and from one index of their words for each list of sources.
//
// Each record and each index is one file, which only its owner can read. A file
// appears by a rename and starts with a checksum, so commands need no lock, and
// damage costs a download.
package search

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Skill is one copy of a skill, as its source last had it.
type Skill struct {
	// Source is the source that was searched. A local one has an absolute path.
	Source manifest.Source
	Commit source.ID // empty if the source has no history
	Entry

	record manifest.Source // as the list has it
}

// An Entry is what a record holds about one skill, apart from its body.
type Entry struct {
	Name, Path  string
	Description string
	Tokens      skill.Tokens
	License     license.Expression
	Digest      Digest
	Offer       Offer
}

// An Offer says whether `add --all` would consider a copy, and how to ask for it.
type Offer int

// The kinds of offer.
const (
	NotOffered Offer = iota // it is withheld, or another copy is preferred
	ByName                  // no other skill in the source has its name
	ByPath
)

// A Digest identifies a skill's name, description and body, whatever their line ends.
type Digest string

// digestOf returns the digest of a SKILL.md.
func digestOf(doc *skill.Document) Digest {
	return Digest(hashOf(doc.Name, doc.Description, doc.Body))
}

func hashOf(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d %s", len(part), part)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// Spec returns the source that installs this copy, for any agent.
func (s Skill) Spec() manifest.Source {
	spec := manifest.Source{Location: s.Source.Location.Short(), Version: s.Source.Version, Ref: s.Source.Ref}
	// A name such as 3d-art would be read as a range.
	byName := manifest.Source{Location: spec.Location, Skill: s.Name, Version: spec.Version, Ref: spec.Ref}
	if parsed, err := manifest.ParseSource(byName.String()); s.Offer == ByName && err == nil && parsed == byName {
		return byName
	}
	spec.Path = s.Path
	return spec
}

// Body returns the instructions of an offered skill, or "" if the cache lacks them.
func (s *Searcher) Body(sk Skill) string {
	r := s.loadWithBodies(sk.record)
	if i := slices.Index(r.Entries, sk.Entry); i >= 0 {
		return r.bodies[i]
	}
	return ""
}

// Cached holds the skills of some sources as the cache has them, including the
// copies that a search leaves out.
type Cached struct {
	byDigest map[Digest][]Skill
	byName   map[string][]Skill
}

// Cached reads the records of sources. It never uses the network.
func (s *Searcher) Cached(sources []manifest.Source) Cached {
	c := Cached{map[Digest][]Skill{}, map[string][]Skill{}}
	for _, spec := range sources {
		r := s.load(spec)
		for i, e := range r.Entries {
			name := strings.ToLower(e.Name)
			c.byDigest[e.Digest], c.byName[name] = append(c.byDigest[e.Digest], r.skill(i)), append(c.byName[name], r.skill(i))
		}
	}
	return c
}

// WithDocument lists the skills that have doc's [Digest], in the order of their
// sources. The rest of their frontmatter, and their other files, may differ.
func (c Cached) WithDocument(doc *skill.Document) []Skill { return c.byDigest[digestOf(doc)] }

// Named lists the skills of that name, in the order of their sources.
func (c Cached) Named(name string) []Skill { return c.byName[strings.ToLower(name)] }
