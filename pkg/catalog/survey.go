package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A survey is every skill of a catalog's folders at one time.
type survey struct {
	items    []*item    // sorted by name
	unlisted []*Problem // folders that could not be listed
}

// An item is what a survey knows of one skill. Surveys share the items of skills
// that did not change. The exported fields are cached.
type item struct {
	Entry
	Recovered []skill.Recovery
	Stamp     stamp

	folder *folder
	err    error                  // ErrDisabled or a *Problem
	load   func() (*Skill, error) // reads at most once
}

func compareName(it *item, name string) int { return cmp.Compare(it.Name, name) }

// survey returns the catalog's survey, which the first call takes.
func (c *Catalog) survey() *survey {
	if s := c.surveyed.Load(); s != nil {
		return s
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.surveyed.Load() == nil {
		known := sync.OnceValue(func() (items []*item) {
			items, c.index = c.readCache()
			return items
		})
		var reading sync.WaitGroup
		reading.Go(func() { known() }) // while the stamps are taken
		s := takeSurvey(c.folders, known)
		reading.Wait()
		c.surveyed.Store(s)
	}
	return c.surveyed.Load()
}

// takeSurvey reads the skills that are not among known, or that have changed.
func takeSurvey(folders []*folder, known func() []*item) *survey {
	s, taken := &survey{}, map[string]bool{}
	for _, f := range folders {
		names, err := f.list()
		if err != nil {
			s.unlisted = append(s.unlisted, &Problem{Skill: f.location, File: f.location, Err: err})
		}
		names = slices.DeleteFunc(names, func(name string) bool { return taken[name] })
		// The stamps come first, so that an edit during a read changes the next one.
		stamps, byName := f.stamps(names), make(map[string]*item, len(names))
		for _, it := range known() {
			if it.folder == f {
				byName[it.Name] = it
			}
		}
		items := make([]*item, len(names))
		inParallel(len(names), func(i int) { items[i] = f.examine(names[i], stamps[i], byName[names[i]]) })
		for _, it := range items {
			if !errors.Is(it.err, errNotSkill) {
				s.items, taken[it.Name] = append(s.items, it), true
			}
		}
	}
	slices.SortFunc(s.items, func(a, b *item) int { return compareName(a, b.Name) })
	return s
}

// examine returns the item for a name. It reuses known if the skill has not changed.
func (f *folder) examine(name string, now stamp, known *item) *item {
	if known != nil && known.err == nil && !f.disabled[name] && known.Stamp == now && now != unknown {
		return known
	}
	it := f.newItem(item{Entry: Entry{Name: name}, Stamp: now})
	s, err := it.load()
	switch {
	case err == nil:
		it.Entry, it.Recovered = s.Entry, s.Document.Recovered
	case known != nil && known.err != nil && known.err.Error() == err.Error():
		return known
	}
	it.err = err
	return it
}

func (f *folder) newItem(it item) *item {
	name := it.Name
	it.folder, it.load = f, sync.OnceValues(func() (*Skill, error) { return f.read(name) })
	return &it
}

func (s *survey) equal(other *survey) bool {
	return slices.Equal(s.items, other.items) && fmt.Sprint(s.unlisted) == fmt.Sprint(other.unlisted)
}

// inParallel calls work with each number below n.
func inParallel(n int, work func(int)) {
	var group sync.WaitGroup
	workers := min(n, runtime.GOMAXPROCS(0))
	for first := range workers {
		group.Go(func() {
			for i := first; i < n; i += workers {
				work(i)
			}
		})
	}
	group.Wait()
}
