package catalog

import (
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A Catalog is the skills of one folder, as their SKILL.md files were when it
// was opened. Their other files are read on demand. It holds nothing open,
// and is safe for concurrent use. The zero value has no skills.
type Catalog struct {
	skills   []*Skill         // sorted by name
	withheld map[string]error // why each other skill is not served
	problems []*Problem

	rankOnce sync.Once
	ranker   *ranker
}

// A Skill is one skill of a Catalog.
type Skill struct {
	Entry
	Document *skill.Document
	FS       fs.FS // its folder, which no path or symlink leaves
}

// Skills lists the skills that the catalog serves, by name.
func (c *Catalog) Skills() []*Skill { return slices.Clone(c.skills) }

// Problems lists what was wrong with the skills that were read.
func (c *Catalog) Problems() []*Problem { return slices.Clone(c.problems) }

// Skill returns the skill whose folder has that name. The error is a
// [*NotFoundError], a [*Problem], or wraps [ErrDisabled] or [ErrUserOnly].
func (c *Catalog) Skill(name string) (*Skill, error) {
	if i := slices.IndexFunc(c.skills, func(s *Skill) bool { return s.Name == name }); i >= 0 {
		return c.skills[i], nil
	}
	if err := c.withheld[name]; err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", name, err)
	}
	var names []string
	for _, s := range c.skills {
		names = append(names, s.Name)
	}
	return nil, notFound(KindSkill, name, names)
}

// Index is [FormatIndex] over the catalog's skills.
func (c *Catalog) Index(opts IndexOptions) (string, error) {
	return FormatIndex(c.entries(), opts)
}

func (c *Catalog) entries() []Entry {
	entries := make([]Entry, len(c.skills))
	for i, s := range c.skills {
		entries[i] = s.Entry
	}
	return entries
}
