package mcpserver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/suggest"
	"github.com/skillpm/skillpm/pkg/catalog"
)

// A Library says where the skills are, and what their manifests say of them.
type Library struct {
	Folders []catalog.Folder
	Budget  int // from the manifest; 0 if it sets none

	// OnDemand returns the locations of the skills that are not to be listed.
	// It may be slow, so it is not called to load a skill.
	OnDemand func() map[string]bool
}

// A snapshot is what the server found when it last looked at every skill.
type snapshot struct {
	library  *Library
	catalog  *catalog.Catalog
	listed   []catalog.Entry
	onDemand []string

	// The names of all skills in order, and the same names spelt backwards.
	forwards, backwards []string
}

func newSnapshot(library *Library, c *catalog.Catalog) *snapshot {
	s, onDemand := &snapshot{library: library, catalog: c}, library.OnDemand()
	for _, e := range c.Entries() {
		if onDemand[e.Location] {
			s.onDemand = append(s.onDemand, e.Name)
		} else {
			s.listed = append(s.listed, e)
		}
		s.forwards, s.backwards = append(s.forwards, e.Name), append(s.backwards, reversed(e.Name))
	}
	slices.Sort(s.backwards)
	return s
}

// listedSkills reads the skills that are listed.
func (s *snapshot) listedSkills() (skills []*catalog.Skill) {
	for _, e := range s.listed {
		if sk, err := s.catalog.Skill(e.Name); err == nil {
			skills = append(skills, sk)
		}
	}
	return skills
}

// maxNameBytes is the most bytes that a file system allows in a folder's name.
const maxNameBytes = 1024

// openFor returns a catalog in which to load the named skill as it is now. Its
// cost does not depend on the number of skills, even if there is no such skill.
func (s *server) openFor(name string) (*catalog.Catalog, error) {
	if len(name) > maxNameBytes {
		return nil, fmt.Errorf("the name has %d bytes, and the limit is %d", len(name), maxNameBytes)
	}
	library, err := s.Locate()
	if err != nil {
		return nil, err
	}
	folders := slices.Clone(library.Folders)
	for i, f := range folders {
		folders[i].Disabled = nil
		if slices.Contains(f.Disabled, name) {
			folders[i].Disabled = []string{name}
		}
	}
	c, err := catalog.OpenAll(folders, catalog.Options{})
	if err != nil || c.Has(name) {
		return c, err
	}
	near := slices.DeleteFunc(s.snapshot.Load().near(name), func(other string) bool { return other == name })
	if len(near) == 0 {
		return nil, fmt.Errorf("no skill named %q; search with %s", name, findSkillsTool)
	}
	return nil, fmt.Errorf("no skill named %q; nearest first: %s; or search with %s", name, strings.Join(near, ", "), findSkillsTool)
}

// near returns the five names most like a mistyped one. One typo leaves either
// the start or the end of a name intact. So it compares only the names that sort
// next to typed, read forwards or backwards.
func (s *snapshot) near(typed string) []string {
	neighbours := func(names []string, name string) []string {
		const reach = 10
		i, _ := slices.BinarySearch(names, name)
		return names[max(0, i-reach):min(len(names), i+reach)]
	}
	typed = strings.ToLower(typed)
	names := slices.Clone(neighbours(s.forwards, typed))
	for _, name := range neighbours(s.backwards, reversed(typed)) {
		names = append(names, reversed(name))
	}
	slices.Sort(names)
	names = suggest.Nearest(typed, slices.Compact(names))
	return names[:min(len(names), 5)]
}

func reversed(s string) string {
	runes := []rune(s)
	slices.Reverse(runes)
	return string(runes)
}
