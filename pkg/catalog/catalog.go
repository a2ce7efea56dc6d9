package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A Catalog is the skills of one or more folders. It reads only what is asked
// for, so loading one skill costs the same however many there are. Once it has
// listed or matched the skills it keeps that list; see [Catalog.Refresh].
//
// It holds nothing open, and is safe for concurrent use. The zero value has no skills.
type Catalog struct {
	opts    Options
	folders []*folder

	mu       sync.Mutex // held while surveyed or index is being made
	surveyed atomic.Pointer[survey]
	index    *searchIndex // the latest one, which may be of an earlier survey
	indexed  bool         // index is of surveyed
}

// A Skill is one skill of a Catalog.
type Skill struct {
	Entry
	Document *skill.Document
	FS       fs.FS // its folder, which no path or symlink leaves

	source string // set by Remote, with files
	files  skill.Files
}

// Entries describes the skills that the catalog serves, by name. Unlike Skills,
// it reads no skill that the cache knows.
func (c *Catalog) Entries() []Entry {
	var entries []Entry
	for _, it := range c.served() {
		entries = append(entries, it.Entry)
	}
	return entries
}

// Skills lists the skills that the catalog serves, by name.
func (c *Catalog) Skills() []*Skill {
	items := c.served()
	skills := make([]*Skill, len(items))
	inParallel(len(items), func(i int) { skills[i], _ = c.admit(items[i].load()) })
	return slices.DeleteFunc(skills, func(s *Skill) bool { return s == nil })
}

func (c *Catalog) served() []*item {
	return slices.DeleteFunc(slices.Clone(c.survey().items), func(it *item) bool {
		return it.err != nil || it.DisableModelInvocation && !c.opts.ForUser
	})
}

// Problems lists what is wrong with the skills.
func (c *Catalog) Problems() []*Problem {
	s := c.survey()
	problems := slices.Clone(s.unlisted)
	for _, it := range s.items {
		if problem, ok := errors.AsType[*Problem](it.err); ok {
			problems = append(problems, problem)
		} else if !it.DisableModelInvocation || c.opts.ForUser {
			problems = append(problems, recovered(it.Entry, it.Recovered)...)
		}
	}
	return problems
}

// Skill returns the skill whose folder has that name. The error is a
// [*NotFoundError], a [*Problem], or wraps [ErrDisabled] or [ErrUserOnly].
func (c *Catalog) Skill(name string) (*Skill, error) {
	if err := checkLength(KindSkill, name); err != nil {
		return nil, err
	}
	s, err := c.admit(c.find(name))
	switch {
	case err == nil:
		return s, nil
	case !errors.Is(err, errNotSkill):
		return nil, fmt.Errorf("cannot load %s: %w", name, err)
	case len(c.survey().unlisted) > 0:
		return nil, fmt.Errorf("cannot load %s: %w", name, c.survey().unlisted[0])
	}
	var names []string
	for _, it := range c.served() {
		names = append(names, it.Name)
	}
	return nil, notFound(KindSkill, name, names)
}

// Has reports whether a folder of that name is there to be loaded. Unlike a
// failed [Catalog.Skill], it does not search for near names.
func (c *Catalog) Has(name string) bool {
	return slices.ContainsFunc(c.folders, func(f *folder) bool {
		_, err := fs.Lstat(f.fsys, name)
		return err == nil && !strings.Contains(name, "/") && f.has(name)
	})
}

func (c *Catalog) find(name string) (*Skill, error) {
	if s := c.surveyed.Load(); s != nil {
		if i, ok := slices.BinarySearchFunc(s.items, name, compareName); ok {
			return s.items[i].load()
		}
		return nil, errNotSkill
	}
	for _, f := range c.folders {
		if !f.has(name) {
			continue
		}
		if s, err := f.read(name); !errors.Is(err, errNotSkill) {
			return s, err
		}
	}
	return nil, errNotSkill
}

// admit withholds a skill that only the user may invoke.
func (c *Catalog) admit(s *Skill, err error) (*Skill, error) {
	if err == nil && s.DisableModelInvocation && !c.opts.ForUser {
		return nil, ErrUserOnly
	}
	return s, err
}

// Index is [FormatIndex] over the catalog's skills.
func (c *Catalog) Index(opts IndexOptions) (string, error) {
	return FormatIndex(c.Entries(), opts)
}

// Refresh returns a catalog of the skills as they are now. That is c itself if no
// skill was added, removed or edited. It compares file metadata, and reads only
// the skills that changed. A catalog from [OpenFS] is read again in full.
func (c *Catalog) Refresh() *Catalog {
	if c.surveyed.Load() == nil {
		c.survey()
		return c
	}
	before := c.survey()
	now := takeSurvey(c.folders, func() []*item { return before.items })
	if now.equal(before) {
		return c
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	next := &Catalog{opts: c.opts, folders: c.folders, index: c.index}
	next.surveyed.Store(now)
	return next
}
