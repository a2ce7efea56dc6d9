package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/skillpm/skillpm/pkg/internal/strictjson"
)

// A Parent is a preset that has been read.
type Parent struct {
	*Manifest
	Origin
	Project string // the project's root, from Origin.Dir
}

// An Inheritance is all that a manifest extends, directly or not.
type Inheritance struct {
	Parents []Parent // each once, after those that it extends
	Remote  []Preset // those that the lock must have
	Missing []Preset // those of Remote that could not be read
}

// Inherit returns m, which must be as it was parsed, on top of its presets. A later
// file wins over an earlier one, and m wins over all. The result's text is still
// m's own: an edit to an inherited entry writes an override there.
func (m *Manifest) Inherit(from Inheritance) (*Manifest, error) {
	out := m.Clone()
	out.Inheritance, out.Skills, out.origins, out.Policies = from, map[string]Entry{}, map[string]string{}, nil
	out.typedKeys = map[string][]string{}
	out.Lint = Lint{MaxBodyTokens: m.Lint.MaxBodyTokens, Rules: map[string]string{}}
	for _, parent := range from.Parents {
		if err := out.merge(parent); err != nil {
			return nil, fmt.Errorf("%s: %w", parent.Name, err)
		}
	}
	out.inherited = maps.Clone(out.Skills)
	if err := out.merge(Parent{m, Origin{Name: FileName}, "."}); err != nil {
		return nil, fmt.Errorf("%s: %w", FileName, err)
	}
	return out, nil
}

// InheritedFrom names the preset that the skill's entry comes from. It returns ""
// if the manifest itself gives the skill's source.
func (m *Manifest) InheritedFrom(name string) string {
	if _, ok := m.Skills[name]; !ok {
		return "" // it was dropped
	}
	return m.origins[name]
}

func (m *Manifest) merge(p Parent) error {
	isOwn := p.Origin == Origin{Name: FileName}
	for _, member := range strictjson.Members(strictjson.Member(&p.doc.Root, "skills")) {
		name := strictjson.Key(member)
		e, isWhole := p.Skills[name]
		base, hasBase := m.Skills[name]
		switch {
		case isWhole && isOwn:
			m.Skills[name] = e
			delete(m.origins, name)
		case isWhole:
			if strictjson.Member(&p.doc.Root, "load") != nil {
				e.Load = cmp.Or(e.Load, p.Load)
			}
			e.Source, e.Patch = p.rebaseSource(e.Source), p.rebasePatch(e.Patch)
			m.Skills[name], m.origins[name] = e, p.Name
		case member.Value.Value.Kind() == 'f':
			delete(m.Skills, name)
		case hasBase:
			changed, err := p.override(name, base, &member.Value)
			if err != nil {
				return p.doc.Errorf(&member.Value, "%s: %w", name, err)
			}
			m.Skills[name] = changed
			for _, key := range strictjson.Members(&member.Value) {
				if isOwn {
					m.typedKeys[name] = append(m.typedKeys[name], strictjson.Key(key))
				}
			}
		case len(m.Inheritance.Missing) == 0 && !onlyHides(&member.Value):
			return p.doc.Errorf(&member.Value, `%s: no preset has this skill, so give it a "source" or delete the entry`, name)
		}
	}
	if lint := strictjson.Member(&p.doc.Root, "lint"); lint != nil && strictjson.Member(lint, "maxBodyTokens") != nil {
		m.Lint.MaxBodyTokens = p.Lint.MaxBodyTokens
	}
	maps.Copy(m.Lint.Rules, p.Lint.Rules)
	for _, glob := range p.Lint.Ignore {
		if glob, ok := p.rebaseGlob(glob); ok {
			m.Lint.Ignore = append(m.Lint.Ignore, glob)
		}
	}
	for _, layer := range p.Policies {
		m.Policies = append(m.Policies, Layer{layer.Policy, p.Origin})
	}
	return nil
}

// onlyHides reports whether an override says no more than how agents see the
// skill. It may outlive the skill, so that a preset can drop one that a project has disabled.
func onlyHides(override *hujson.Value) bool {
	members := strictjson.Members(override)
	return len(members) > 0 && !slices.ContainsFunc(members, func(member hujson.ObjectMember) bool {
		return strictjson.Key(member) != "disabled" && strictjson.Key(member) != "load"
	})
}

// override returns base with the keys of an entry that has no "source".
func (p Parent) override(name string, base Entry, keys *hujson.Value) (Entry, error) {
	has := func(key string) bool { return strictjson.Member(keys, key) != nil }
	if has("version") || has("ref") {
		base.Source.Version, base.Source.Ref = "", ""
	}
	// Decoding reuses a slice's memory, and base shares that with its preset.
	j := base.json()
	j.Allow, j.Exclude, j.Keep, j.Agents, j.Patch = slices.Clone(j.Allow), slices.Clone(j.Exclude), slices.Clone(j.Keep), slices.Clone(j.Agents), ""
	if err := json.Unmarshal(keys.Pack(), &j); err != nil {
		return Entry{}, err
	}
	e, err := j.entry(name)
	e.Patch = p.rebasePatch(e.Patch)
	if !has("patch") {
		e.Patch = base.Patch
	}
	return e, err
}

// overrideFor returns the keys that turn base into e, which replaces old. A key
// that the user has typed stays unless e changes it, even if the preset has the same
// value for now. ok is false if e needs a "source" of its own.
func overrideFor(base, old, e Entry, typed []string) (keys map[string]json.RawMessage, ok bool) {
	from, to := base.Source, e.Source
	if !from.Location.Same(to.Location) || from.Plugin != to.Plugin || from.Page != to.Page || from.Type != to.Type && from.Type != "" {
		return nil, false
	}
	e.Source.Location, e.Source.Type = from.Location, from.Type
	keys, oldKeys := e.keys(), old.keys()
	empty := map[byte]string{'"': `""`, '[': "[]", 't': "false"}
	for key, was := range base.keys() {
		if is, ok := keys[key]; !ok && (key == "vendor" || key == "agents") {
			return nil, false // no value of these means "follow the project"
		} else if !ok {
			keys[key] = json.RawMessage(empty[was[0]])
		} else if bytes.Equal(is, was) && (!slices.Contains(typed, key) || !bytes.Equal(is, oldKeys[key])) {
			delete(keys, key)
		}
	}
	// Each of these clears the other.
	if to.Ref != "" {
		delete(keys, "version")
	} else if to.Version != "" {
		delete(keys, "ref")
	}
	return keys, true
}

func (e Entry) keys() (keys map[string]json.RawMessage) {
	_ = json.Unmarshal(strictjson.OneLine(e.json()), &keys) // it is an object
	return keys
}

// Rebase returns a location that is written in o's file as the project would write it.
func (o Origin) Rebase(l Location) Location {
	if !l.IsLocal() || !strings.HasPrefix(string(l), ".") {
		return l
	}
	return Location("./" + o.Dir).Join(string(l))
}

func (p Parent) rebaseSource(s Source) Source {
	s.Location = p.Rebase(s.Location)
	if marketplace, err := ParseSource(s.Plugin.Marketplace); err == nil && marketplace.Location.IsLocal() {
		marketplace.Location = p.Rebase(marketplace.Location)
		s.Plugin.Marketplace = marketplace.String()
	}
	return s
}

func (p Parent) rebasePatch(file string) string {
	if file == "" {
		return ""
	}
	return path.Join(p.Origin.Dir, file)
}

// rebaseGlob returns a glob of p's as the project would write it. ok is false if
// it is about another part of the tree.
func (p Parent) rebaseGlob(glob string) (_ string, ok bool) {
	if p.Project == "." || !strings.Contains(strings.TrimSuffix(glob, "/"), "/") {
		return glob, true
	}
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	if strings.HasPrefix(p.Project, "..") {
		return path.Join(p.Origin.Dir, glob), !strings.HasPrefix(p.Origin.Dir, "..")
	}
	for folder := range strings.SplitSeq(p.Project, "/") {
		first, rest, _ := strings.Cut(glob, "/")
		if first == "**" {
			break
		}
		// A glob for the whole project would leave it nothing to lint.
		if matches, _ := path.Match(first, folder); !matches || rest == "" || rest == "**" {
			return "", false
		}
		glob = rest
	}
	return "/" + glob, true
}
