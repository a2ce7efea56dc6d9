package lockfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/pkg/internal/strictjson"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A Preset pins a remote preset. Its key in the lock is [manifest.Preset.String].
// It holds the preset's content, so that a clone needs no network to read it.
type Preset struct {
	Version string            `json:"version"` // the tag's, or a pseudo-version
	Source  manifest.Location `json:"source"`
	Path    string            `json:"path"`
	// Files holds, by path, the file at Path and those that it extends by a relative path.
	Files  map[string]json.RawMessage `json:"files"`
	Tag    string                     `json:"tag,omitempty"`
	Commit string                     `json:"commit"`
	Hash   string                     `json:"hash"` // see [Preset.Sum]
}

// Sum returns "sha256:" and the digest of two lines for each file, in order of
// path: the path, and the JSON without white space between its tokens.
func (p Preset) Sum() string {
	var text bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		text.WriteString(name + "\n")
		_ = json.Compact(&text, p.Files[name]) // a file that is not JSON adds nothing, and so changes the sum
		text.WriteByte('\n')
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text.Bytes()))
}

// Entry returns the fields that p has in common with a skill's entry.
func (p Preset) Entry() Entry {
	return Entry{Version: p.Version, Source: p.Source, Path: p.Path, Tag: p.Tag, Commit: p.Commit, Hash: p.Hash}
}

func (p Preset) validate(key string) error {
	wanted, err := manifest.ParsePreset(key)
	switch {
	case err != nil:
		return err
	case !wanted.IsRemote() || wanted.String() != key || !p.Source.Same(wanted.Location) || p.Path != wanted.Path:
		return errors.New(`its "source" and "path" are not those of its name`)
	case !isObjectID(p.Commit):
		return errors.New(`"commit" is not a whole commit id`)
	case !p.Entry().Meets(wanted.Version, wanted.Ref):
		return fmt.Errorf("the version %s is not one that its name asks for", p.Version)
	case p.Files[p.Path] == nil || p.Hash != p.Sum():
		return errors.New(`its "files" do not match its "hash"`)
	}
	return nil
}

// ParsePresets returns the presets of a lock, or of each side of a merge conflict
// in it. Where it can, it reads no skill, so it is quick for a lock of any size.
func ParsePresets(data []byte) (sides []*Lock, _ error) {
	if start := leadingPresets(data); start != nil {
		data = fmt.Appendf(nil, `{%s, "presets": %s, %s}}`, versionLine, start, skillsLine)
	}
	lock, err := Parse(data)
	if conflict, ok := errors.AsType[*Conflict](err); ok {
		return []*Lock{conflict.Ours, conflict.Theirs}, nil
	} else if err != nil {
		return nil, err
	}
	return []*Lock{lock}, nil
}

// leadingPresets returns the value of "presets" if data starts as [Lock.Bytes]
// writes it, with no conflict before "skills".
func leadingPresets(data []byte) json.RawMessage {
	var presets json.RawMessage
	dec := json.NewDecoder(bytes.NewReader(data))
	next := func(tokens ...json.Token) bool {
		return !slices.ContainsFunc(tokens, func(want json.Token) bool {
			got, _ := dec.Token()
			return got != want
		})
	}
	if next(json.Delim('{'), "version", float64(Version), "presets") && dec.Decode(&presets) == nil && next("skills") {
		return presets
	}
	return nil
}

func (l *Lock) readPresets(doc *strictjson.Document, presets map[string]Preset) error {
	for _, member := range strictjson.Members(strictjson.Member(&doc.Root, "presets")) {
		key := strictjson.Key(member)
		if err := presets[key].validate(key); err != nil {
			return doc.Errorf(&member.Value, "the preset %s: %w", key, err)
		}
		l.Presets[key] = presets[key]
	}
	return nil
}

// stalePresets is the part of Stale that is about presets.
func (l *Lock) stalePresets(m *manifest.Manifest) (reasons []Reason) {
	unwanted := maps.Clone(l.Presets)
	for _, p := range m.Inheritance.Remote {
		if _, ok := l.Presets[p.String()]; !ok {
			reasons = append(reasons, Reason{p.String(), NotLocked, "the project extends this preset, but it is not in the lock"})
		}
		delete(unwanted, p.String())
	}
	if len(m.Inheritance.Missing) > 0 {
		return reasons // a missing preset may extend the others
	}
	for _, key := range slices.Sorted(maps.Keys(unwanted)) {
		reasons = append(reasons, Reason{key, NotWanted, "this preset is in the lock, but nothing extends it"})
	}
	return reasons
}
