package ops

import (
	"bytes"
	"context"
	"encoding/gob"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A statCache lists the folders of one checkout that were read and found intact,
// with what their files say. It is a memo in the user's cache, so no clone can
// bring one along, and losing it only costs time. It holds no result of a check:
// the lock's claims are checked against it on every run.
type statCache map[install.Fingerprint]summary

// A summary is what a plan needs of a skill's files. That of a copy is empty.
type summary struct {
	HasDocument                  bool
	Name, Description, WhenToUse string
	DisableModelInvocation       bool
	Requires                     []string

	Capabilities []skill.Capability
	Pointers     []string
}

// A reading is a skill's summary, from the stat cache or from its files.
type reading struct {
	doc          *skill.Document // nil if it cannot be parsed; it may have only a summary's fields
	capabilities func() ([]skill.Capability, error)
	pointers     func() []string
}

func readFiles(files skill.Files) reading {
	doc, _ := files.Document()
	return reading{doc: doc, pointers: sync.OnceValue(files.LFSPointers), capabilities: sync.OnceValues(func() ([]skill.Capability, error) {
		found, err := files.Inspect()
		return found.Capabilities, err
	})}
}

func (r reading) summary() (s summary, err error) {
	if d := r.doc; d != nil {
		s = summary{HasDocument: true, Name: d.Name, Description: d.Description, WhenToUse: d.WhenToUse, DisableModelInvocation: d.DisableModelInvocation, Requires: d.Requires}
	}
	s.Pointers = r.pointers()
	s.Capabilities, err = r.capabilities()
	return s, err
}

func (s summary) reading() reading {
	return reading{
		doc:          &skill.Document{Name: s.Name, Description: s.Description, WhenToUse: s.WhenToUse, DisableModelInvocation: s.DisableModelInvocation, Requires: s.Requires},
		capabilities: func() ([]skill.Capability, error) { return s.Capabilities, nil },
		pointers:     func() []string { return s.Pointers },
	}
}

func (c statCache) has(f install.Fingerprint) bool {
	_, ok := c[f]
	return ok
}

// read returns what a skill's files say.
func (c statCache) read(s install.SkillStatus) reading {
	if known := c[s.Fingerprint]; known.HasDocument {
		return known.reading()
	}
	return readFiles(s.Files)
}

func (w *Workspace) statCacheKey() string { return "stat " + w.FS.Dir() }

// loadStatCache returns an empty cache if there is none that can be used.
func (w *Workspace) loadStatCache() statCache {
	var c statCache
	if data := w.fetcher.Cache.Memos().Get(w.statCacheKey()); data == nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&c) != nil {
		return nil
	}
	return c
}

// saveStatCache replaces old, if some of the intact folders are new to it.
func (w *Workspace) saveStatCache(ctx context.Context, old statCache, intact []install.Fingerprint, p projectPlan) {
	if !slices.ContainsFunc(intact, func(f install.Fingerprint) bool { return !old.has(f) }) || len(old) == 0 && !w.FS.HasChangeTimes() {
		return
	}
	summaries, errs := make([]summary, len(p.Skills)), make([]error, len(p.Skills))
	parallel.For(ctx, len(p.Skills), func(i int) {
		if p.Skills[i].Fingerprint != (install.Fingerprint{}) {
			summaries[i], errs[i] = p.read[i].summary()
		}
	})
	c := make(statCache, len(intact))
	for _, f := range intact {
		c[f] = summary{}
	}
	for i, s := range p.Skills {
		// A skill without a summary is read again, and so reports its error again.
		if c.has(s.Fingerprint) && errs[i] == nil {
			c[s.Fingerprint] = summaries[i]
		}
	}
	var data bytes.Buffer
	if ctx.Err() == nil && gob.NewEncoder(&data).Encode(c) == nil {
		w.fetcher.Cache.Memos().Put(w.statCacheKey(), data.Bytes())
	}
}
