package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/skillpm/skillpm/pkg/internal/strictjson"
)

// edits holds new values for the members of an object, by key. A nil value deletes one.
type edits map[string]hujson.ValueTrimmed

// Bytes returns the manifest's text: what was parsed, with any edits.
func (m *Manifest) Bytes() []byte {
	top := edits{}
	maps.Copy(top, m.settingEdits)
	if old := strictjson.Member(&m.doc.Root, "skills"); old != nil {
		top["skills"] = m.edited(old.Value, 2, m.skillEdits)
	} else if skills := m.edited(&hujson.Object{}, 2, m.skillEdits); len(skills.Members) > 0 {
		top["skills"] = skills
	}
	root := m.doc.Root
	root.Value = m.edited(root.Value, 1, top)
	return root.Pack()
}

// Clone returns a copy of m that can be edited separately.
func (m *Manifest) Clone() *Manifest {
	clone := *m
	clone.Skills, clone.skillEdits, clone.settingEdits = maps.Clone(m.Skills), maps.Clone(m.skillEdits), maps.Clone(m.settingEdits)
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
			m.skillEdits[name] = nil
			return
		} else if ok {
			m.skillEdits[name] = oneLine(keys)
			return
		}
		delete(m.origins, name)
	}
	typed := e.json()
	value := oneLine(typed)
	if e.Source.Location.IsLocal() && reflect.DeepEqual(typed, entryJSON{Source: typed.Source}) {
		value = oneLine(typed.Source)
	}
	m.skillEdits[name] = value
}

// SetAgents replaces the list of agents.
func (m *Manifest) SetAgents(agents []Agent) {
	if !slices.Equal(m.Agents, agents) {
		m.Agents = agents
		m.settingEdits["agents"] = oneLine(agents)
	}
}

// SetLink sets how skills get into agents' folders.
func (m *Manifest) SetLink(mode LinkMode) {
	if m.Link != mode {
		m.Link = mode
		m.settingEdits["link"] = oneLine(string(mode))
	}
}

// Delete removes those of the named entries that exist. For an inherited skill it writes false.
func (m *Manifest) Delete(names ...string) {
	for _, name := range names {
		if _, ok := m.Skills[name]; !ok {
			continue
		}
		delete(m.Skills, name)
		if _, ok := m.inherited[name]; ok {
			m.skillEdits[name] = hujson.Bool(false)
		} else {
			m.skillEdits[name] = nil
		}
	}
}

// edited returns a copy of an object at the given depth, with the changes made. A new
// member goes in sorted place, so that branches which add different skills seldom conflict.
func (m *Manifest) edited(object hujson.ValueTrimmed, depth int, changes edits) *hujson.Object {
	old := object.(*hujson.Object)
	if len(changes) == 0 {
		return old
	}
	unseen := maps.Clone(changes)
	for _, member := range old.Members {
		delete(unseen, strictjson.Key(member))
	}
	maps.DeleteFunc(unseen, func(_ string, value hujson.ValueTrimmed) bool { return value == nil })
	added, start, out := slices.Sorted(maps.Keys(unseen)), m.lineStart(depth), &hujson.Object{AfterExtra: old.AfterExtra}
	add := func(key string) {
		out.Members = append(out.Members, hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: start, Value: hujson.String(key)},
			Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: changes[key]},
		})
	}
	for _, member := range old.Members {
		key := strictjson.Key(member)
		for ; len(added) > 0 && added[0] < key; added = added[1:] {
			add(added[0])
		}
		if value, ok := changes[key]; ok {
			member.Value.Value = value
		}
		if member.Value.Value != nil {
			out.Members = append(out.Members, member)
		}
	}
	for _, key := range added {
		add(key)
	}
	switch n := len(out.Members); {
	case n == 0:
		out.AfterExtra = nil
	case len(old.Members) == 0:
		out.AfterExtra = m.lineStart(depth - 1)
	default:
		out.Members[n-1].Value.AfterExtra = nil // or hujson writes a trailing comma
	}
	return out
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
	value, err := hujson.Parse(strictjson.OneLine(v))
	if err != nil {
		panic(err)
	}
	return value.Value
}
