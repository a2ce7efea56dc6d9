package lockfile

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
)

// A Conflict is the error for a lock that a merge left unfinished. Ours and
// Theirs hold the candidates for each name. Every entry in them is whole: it is
// exactly what one side of the merge had.
type Conflict struct {
	Line         int // of the first sign of the conflict, or 0
	Ours, Theirs *Lock

	// Mixed names the entries that the merge put together from two others.
	// The file is valid JSON if there are any.
	Mixed []string
}

func (c *Conflict) Error() string {
	switch {
	case len(c.Mixed) > 0:
		return fmt.Sprintf("a merge mixed the entry %q with lines of another entry", c.Mixed[0])
	case c.Line > 0:
		return fmt.Sprintf("line %d: a merge conflict is unresolved", c.Line)
	}
	return "a merge conflict is unresolved"
}

// A Merge is the three versions of a lock that git merged.
type Merge struct{ Base, Ours, Theirs *Lock }

// Candidates merges the locks by entry. An entry that only one side changed or
// added is that side's in both results. Where both sides changed an entry, each
// result has its own side's.
//
// A skill that one side removed stays in the other side's result. The manifest
// decides whether it goes, so it keeps its pin if something still requires it.
func (m Merge) Candidates() (ours, theirs *Lock) {
	ours, theirs = m.Ours.clone(), m.Theirs.clone()
	for _, name := range slices.Concat(m.Ours.allNames(), m.Theirs.allNames()) {
		switch base := m.Base.value(name); {
		case bytes.Equal(base, m.Ours.value(name)):
			ours.follow(name, m.Theirs)
		case bytes.Equal(base, m.Theirs.value(name)):
			theirs.follow(name, m.Ours)
		}
	}
	return ours, theirs
}

// Check returns a *Conflict if merged, which git or a person made from the two
// sides, has an entry with the source and path of one entry and the content of
// another. Only a lock whose entries span several lines can have one. The
// conflict's candidates keep every other entry as merged has it.
func (m Merge) Check(merged *Lock) error {
	mixed := slices.DeleteFunc(merged.Names(), func(name string) bool { return !m.isMixed(name, merged.Skills[name]) })
	if len(mixed) == 0 {
		return nil
	}
	c := &Conflict{Ours: merged.clone(), Theirs: merged.clone(), Mixed: mixed}
	ours, theirs := m.Candidates()
	for _, name := range mixed {
		c.Ours.take(name, ours)
		c.Theirs.take(name, theirs)
	}
	return c
}

// isMixed is false for an entry that was updated or patched after the merge,
// since no side has that entry's hash.
func (m Merge) isMixed(name string, e Entry) bool {
	var hasPlace, hasContent bool
	for _, side := range []*Lock{m.Ours, m.Theirs} {
		for other, o := range side.Skills {
			samePlace := o.Source == e.Source && o.Path == e.Path
			if other == name && samePlace && o.Hash == e.Hash {
				return false
			}
			hasPlace = hasPlace || other == name && samePlace
			hasContent = hasContent || o.Hash == e.Hash
		}
	}
	return hasPlace && hasContent
}

func (l *Lock) clone() *Lock {
	return &Lock{maps.Clone(l.Skills), maps.Clone(l.Foreign), maps.Clone(l.Presets)}
}

// follow gives l the change that another lock made to name, unless that change
// is the removal of a skill.
func (l *Lock) follow(name string, changed *Lock) {
	if changed.value(name) != nil || l.Foreign[name] != nil {
		l.take(name, changed)
	}
}

// take makes l's entry for name the same as from's, which may be none.
func (l *Lock) take(name string, from *Lock) {
	delete(l.Skills, name)
	delete(l.Foreign, name)
	delete(l.Presets, name)
	if e, ok := from.Skills[name]; ok {
		l.Skills[name] = e
	} else if raw, ok := from.Foreign[name]; ok {
		l.Foreign[name] = raw
	} else if p, ok := from.Presets[name]; ok {
		l.Presets[name] = p
	}
}
