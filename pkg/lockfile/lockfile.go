// Package lockfile reads and writes skills-lock.json, which says what a team
// got, and tells whether it still fits the manifest.
//
// The file is one JSON object with the keys "version", which is 3, and
// "skills", which maps each installed name to an [Entry]. It is sorted, and
// holds no times, machine paths or credentials.
//
// Each entry is written on one line together with its name. Git merges by
// lines, so it cannot make one entry out of two. A blank line separates the
// entries, because git reports a conflict when adjacent lines change:
//
//	{
//	  "version": 3,
//	  "skills": {
//	    "docx": {"version": "1.2.0", "source": ...},
//
//	    "pdf": {"version": "1.0.3", "source": ...}
//	  }
//	}
//
// A project that extends remote presets also has "presets", before "skills" and
// in the same layout. See [Preset].
//
// Version 2 is the same format with fewer keys, and is read as it is.
//
// Any other layout of the same JSON is read too. Earlier releases, and
// `npx skills`, put each key on a line of its own.
//
// `npx skills` writes a file of the same name, with version 1. An entry of
// its kind has "computedHash" or "sourceType", and no "hash". It is foreign,
// and is carried along whole.
package lockfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/skillpm/skillpm/pkg/internal/strictjson"
	"github.com/skillpm/skillpm/pkg/skill"
)

// FileName is the lock's name in a project's root.
const FileName = "skills-lock.json"

// Version is the format that this package writes, and the highest it reads.
const Version = 3

// A Lock is the content of skills-lock.json.
type Lock struct {
	Skills  map[string]Entry
	Foreign map[string]json.RawMessage
	Presets map[string]Preset
}

type lockJSON struct {
	Version int                        `json:"version"`
	Presets map[string]Preset          `json:"presets"`
	Skills  map[string]json.RawMessage `json:"skills"`
}

// New returns an empty lock.
func New() *Lock { return &Lock{map[string]Entry{}, map[string]json.RawMessage{}, map[string]Preset{}} }

// Names lists the skills that are not foreign, in order.
func (l *Lock) Names() []string { return slices.Sorted(maps.Keys(l.Skills)) }

// A VersionError reports a lock that a newer skillpm wrote.
type VersionError struct{ Version int64 }

func (e *VersionError) Error() string {
	return fmt.Sprintf("it has format version %d, and this skillpm reads up to version %d", e.Version, Version)
}

// Parse reads a lock. If a merge left markers, repeated keys or wrong commas in
// a lock that has one entry to a line, the error is a *Conflict. A conflict in
// any other layout cannot be settled from the text; see [Merge].
func Parse(data []byte) (*Lock, error) {
	text, err := strictjson.Text(data)
	if err != nil {
		return nil, err
	}
	lock, err := parse(text)
	fault, ok := errors.AsType[*strictjson.Error](err)
	if !ok {
		return lock, err
	}
	marker := firstMarker(text)
	if c := recoverLines(text); c != nil {
		c.Line = cmp.Or(marker, fault.Line)
		return nil, c
	}
	if marker > 0 {
		return nil, &strictjson.Error{Line: marker, Err: errors.New("a merge conflict is unresolved")}
	}
	return nil, err
}

func parse(text []byte) (*Lock, error) {
	doc, err := strictjson.Parse(text)
	if err != nil {
		return nil, err
	}
	// A newer format may have any keys, so its version is looked at first.
	if v := strictjson.Member(&doc.Root, "version"); v != nil && v.Value.Kind() == '0' {
		if n := v.Value.(hujson.Literal).Int(); n > Version {
			return nil, &VersionError{n}
		}
	}
	var top lockJSON
	if err := strictjson.Decode(doc, &doc.Root, FileName, &top); err != nil {
		return nil, err
	}
	if top.Version < 1 || top.Skills == nil {
		return nil, doc.Errorf(&doc.Root, `a lock needs the keys "version" and "skills"`)
	}

	l, folded := New(), map[string]string{}
	if err := l.readPresets(doc, top.Presets); err != nil {
		return nil, err
	}
	for _, member := range strictjson.Members(strictjson.Member(&doc.Root, "skills")) {
		name, value := strictjson.Key(member), &member.Value
		has := func(key string) bool { return strictjson.Member(value, key) != nil }
		if (has("computedHash") || has("sourceType")) && !has("hash") {
			l.Foreign[name] = top.Skills[name]
			continue
		}
		if err := skill.CheckFolderName(name); err != nil {
			return nil, doc.Errorf(&member.Name, "%q cannot be a skill's name: %w", name, err)
		}
		if other := folded[skill.Fold(name)]; other != "" {
			return nil, doc.Errorf(&member.Name, "the names %q and %q differ only in letter case", other, name)
		}
		folded[skill.Fold(name)] = name
		var e Entry
		if err := strictjson.Decode(doc, value, name, &e); err != nil {
			return nil, err
		}
		if err := e.Validate(); err != nil {
			return nil, doc.Errorf(value, "%s: %w", name, err)
		}
		l.Skills[name] = e
	}
	return l, nil
}

// The lines that stand before the entries.
var (
	versionLine = fmt.Sprintf(`"version": %d`, Version)
	presetsLine = `"presets": {`
	skillsLine  = `"skills": {`
)

// Bytes returns the lock's canonical text.
func (l *Lock) Bytes() []byte {
	var skills, presets [][]byte
	for _, name := range l.allNames() {
		line := fmt.Appendf(nil, "\n    %s: %s", strictjson.OneLine(name), l.value(name))
		if _, ok := l.Presets[name]; ok {
			presets = append(presets, line)
		} else {
			skills = append(skills, line)
		}
	}
	text := fmt.Appendf(nil, "{\n  %s,\n", versionLine)
	if presets != nil {
		text = fmt.Appendf(text, "  %s%s\n  },\n", presetsLine, bytes.Join(presets, []byte(",\n")))
	}
	// The closing brace is on its own line even in an empty lock, so that the first entry only adds a line.
	return fmt.Appendf(text, "  %s%s\n  }\n}\n", skillsLine, bytes.Join(skills, []byte(",\n")))
}

// Equal reports whether two locks would be written alike.
func (l *Lock) Equal(other *Lock) bool {
	return maps.EqualFunc(l.Skills, other.Skills, Entry.Equal) &&
		maps.EqualFunc(l.Foreign, other.Foreign, encodesAlike) && maps.EqualFunc(l.Presets, other.Presets, encodesAlike)
}

func encodesAlike[T Entry | Preset | json.RawMessage](a, b T) bool {
	return reflect.DeepEqual(a, b) || bytes.Equal(strictjson.OneLine(a), strictjson.OneLine(b)) // the first test is much faster
}

// allNames lists every entry, foreign or not, and every preset, in order. A
// preset's key holds a slash, so it is never a skill's name.
func (l *Lock) allNames() []string {
	names := slices.AppendSeq(l.Names(), maps.Keys(l.Foreign))
	names = slices.AppendSeq(names, maps.Keys(l.Presets))
	slices.Sort(names)
	return slices.Compact(names)
}

// value returns the text of the named entry or preset, or nil.
func (l *Lock) value(name string) []byte {
	if e, ok := l.Skills[name]; ok {
		return strictjson.OneLine(e)
	}
	if raw, ok := l.Foreign[name]; ok {
		return strictjson.OneLine(raw)
	}
	if p, ok := l.Presets[name]; ok {
		return strictjson.OneLine(p)
	}
	return nil
}
