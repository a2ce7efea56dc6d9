package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/skillpm/skillpm/pkg/internal/strictjson"
)

// Bytes returns the manifest's text: what was parsed, with any edits.
func (m *Manifest) Bytes() []byte { return m.doc.Root.Pack() }

// Clone returns a copy of m that can be edited separately.
func (m *Manifest) Clone() *Manifest {
	clone, doc := *m, *m.doc
	doc.Root = doc.Root.Clone()
	clone.Skills, clone.doc = maps.Clone(m.Skills), &doc
	clone.Extends, clone.origins = slices.Clone(m.Extends), maps.Clone(m.origins)
	return &clone
}

// Set adds or replaces an entry. For an inherited skill it writes only the keys
// that differ from the preset's, so the others go on following the preset.
func (m *Manifest) Set(name string, e Entry) {
	old, ok := m.Skills[name]
	if ok && reflect.DeepEqual(old, e) {
		return
	}
	m.Skills[name] = e
	if base, ok := m.inherited[name]; ok && m.origins[name] != "" {
		changed := e
		if base.Load != "" {
			changed.Load = cmp.Or(e.Load, m.Load) // an override cannot unset it
		}
		if keys, ok := overrideFor(base, old, changed, m.typedKeys[name]); ok && len(keys) == 0 {
			m.deleteSkills(map[string]bool{name: true})
			return
		} else if ok {
			m.putSkill(name, oneLine(keys))
			return
		}
		delete(m.origins, name)
	}
	typed := e.json()
	value := oneLine(typed)
	if e.Source.Location.IsLocal() && reflect.DeepEqual(typed, entryJSON{Source: typed.Source}) {
		value = oneLine(typed.Source)
	}
	m.putSkill(name, value)
}

func (m *Manifest) putSkill(name string, value hujson.ValueTrimmed) {
	if strictjson.Member(&m.doc.Root, "skills") == nil {
		m.put(&m.doc.Root, 1, "skills", &hujson.Object{})
	}
	m.put(strictjson.Member(&m.doc.Root, "skills"), 2, name, value)
}

// SetAgents replaces the list of agents.
func (m *Manifest) SetAgents(agents []Agent) {
	if !slices.Equal(m.Agents, agents) {
		m.Agents = agents
		m.put(&m.doc.Root, 1, "agents", oneLine(agents))
	}
}

// SetLink sets how skills get into agents' folders.
func (m *Manifest) SetLink(mode LinkMode) {
	if m.Link != mode {
		m.Link = mode
		m.put(&m.doc.Root, 1, "link", oneLine(string(mode)))
	}
}

// Delete removes those of the named entries that exist. For an inherited skill it writes false.
func (m *Manifest) Delete(names ...string) {
	gone := map[string]bool{}
	for _, name := range names {
		if _, ok := m.Skills[name]; !ok {
			continue
		}
		delete(m.Skills, name)
		if _, ok := m.inherited[name]; ok {
			m.putSkill(name, hujson.Bool(false))
		} else {
			gone[name] = true
		}
	}
	m.deleteSkills(gone)
}

func (m *Manifest) deleteSkills(names map[string]bool) {
	if len(names) == 0 || len(strictjson.Members(strictjson.Member(&m.doc.Root, "skills"))) == 0 {
		return
	}
	skills := strictjson.Member(&m.doc.Root, "skills").Value.(*hujson.Object)
	skills.Members = slices.DeleteFunc(skills.Members, func(member hujson.ObjectMember) bool { return names[strictjson.Key(member)] })
	if n := len(skills.Members); n > 0 {
		skills.Members[n-1].Value.AfterExtra = nil // or hujson writes a trailing comma
	} else {
		skills.AfterExtra = nil
	}
}

// put sets a member of an object at the given depth. A new one goes in sorted
// place, so that branches which add different skills seldom conflict.
func (m *Manifest) put(in *hujson.Value, depth int, key string, value hujson.ValueTrimmed) {
	object := in.Value.(*hujson.Object)
	// Members are sorted unless the user moved them, so editing thousands of them need not scan for each.
	if i, ok := slices.BinarySearchFunc(object.Members, key, func(member hujson.ObjectMember, key string) int { return strings.Compare(strictjson.Key(member), key) }); ok {
		object.Members[i].Value.Value = value
		return
	}
	if existing := strictjson.Member(in, key); existing != nil {
		existing.Value = value
		return
	}
	member := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: m.lineStart(depth), Value: hujson.String(key)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
	if len(object.Members) == 0 {
		object.AfterExtra = m.lineStart(depth - 1)
	}
	at := slices.IndexFunc(object.Members, func(other hujson.ObjectMember) bool { return strictjson.Key(other) > key })
	if at < 0 {
		at = len(object.Members)
	}
	object.Members = slices.Insert(object.Members, at, member)
}

// lineStart returns a line end and an indent in the file's own style.
func (m *Manifest) lineStart(depth int) hujson.Extra {
	newline, indent := []byte("\n"), []byte("  ")
	if members := strictjson.Members(&m.doc.Root); len(members) > 0 {
		space := members[0].Name.BeforeExtra
		if at := bytes.LastIndexByte(space, '\n'); at >= 0 {
			indent = space[at+1:]
		}
		if bytes.Contains(space, []byte("\r\n")) {
			newline = []byte("\r\n")
		}
	}
	return slices.Concat(newline, bytes.Repeat(indent, depth))
}

// oneLine encodes v with a space after each colon and comma.
func oneLine[T entryJSON | string | []Agent | map[string]json.RawMessage](v T) hujson.ValueTrimmed {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false) // ranges hold < and >
	enc.SetIndent("", " ")
	if err := enc.Encode(v); err != nil {
		panic(err)
	}
	// Strings hold no raw line ends, so each line is one whole token or pair.
	var line []byte
	for part := range bytes.Lines(buf.Bytes()) {
		line = append(line, bytes.TrimSpace(part)...)
		if line[len(line)-1] == ',' {
			line = append(line, ' ')
		}
	}
	value, err := hujson.Parse(line)
	if err != nil {
		panic(err)
	}
	return value.Value
}
