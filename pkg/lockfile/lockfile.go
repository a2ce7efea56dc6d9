// Package lockfile reads and writes skills-lock.json, which says what a team
// got, and tells whether it still fits the manifest.
//
// The file is one JSON object with the keys "version", which is 2, and
// "skills", which maps each installed name to an [Entry]. It is sorted and
// indented by two spaces, and holds no times, machine paths or credentials,
// so that a change to one skill changes one block.
//
// `npx skills` writes a file of the same name, with version 1. An entry of
// its kind, with "computedHash" and no "hash", is foreign: it is carried
// along whole.
package lockfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/skillpm/skillpm/pkg/internal/strictjson"
	"github.com/skillpm/skillpm/pkg/skill"
)

// FileName is the lock's name in a project's root.
const FileName = "skills-lock.json"

// Version is the format that this package writes, and the highest it reads.
const Version = 2

// A Lock is the content of skills-lock.json.
type Lock struct {
	Skills  map[string]Entry
	Foreign map[string]json.RawMessage
}

type lockJSON struct {
	Version int                        `json:"version"`
	Skills  map[string]json.RawMessage `json:"skills"`
}

// New returns an empty lock.
func New() *Lock { return &Lock{map[string]Entry{}, map[string]json.RawMessage{}} }

// Names lists the skills that are not foreign, in order.
func (l *Lock) Names() []string { return slices.Sorted(maps.Keys(l.Skills)) }

// A VersionError reports a lock that a newer skillpm wrote.
type VersionError struct{ Version int64 }

func (e *VersionError) Error() string {
	return fmt.Sprintf("it has format version %d, and this skillpm reads up to version %d", e.Version, Version)
}

// Parse reads a lock. One with git's conflict markers gives a *Conflict.
func Parse(data []byte) (*Lock, error) {
	text, err := strictjson.Text(data)
	if err != nil {
		return nil, err
	}
	if err := findConflict(text); err != nil {
		return nil, err
	}
	return parse(text)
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
	for _, member := range strictjson.Members(strictjson.Member(&doc.Root, "skills")) {
		name, value := strictjson.Key(member), &member.Value
		if strictjson.Member(value, "computedHash") != nil && strictjson.Member(value, "hash") == nil {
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
		if err := e.check(); err != nil {
			return nil, doc.Errorf(value, "%s: %w", name, err)
		}
		l.Skills[name] = e
	}
	return l, nil
}

// Bytes returns the lock's canonical text.
func (l *Lock) Bytes() []byte {
	top := lockJSON{Version, map[string]json.RawMessage{}}
	maps.Copy(top.Skills, l.Foreign)
	for name, e := range l.Skills {
		top.Skills[name] = encode(e)
	}
	return encode(top)
}

func encode[T Entry | lockJSON](v T) []byte {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false) // ranges hold < and >
	enc.SetIndent("", "  ")
	if err := enc.Encode(v); err != nil {
		panic(err) // only a Foreign value that is not JSON can fail
	}
	return buf.Bytes()
}
