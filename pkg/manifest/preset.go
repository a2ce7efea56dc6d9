package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/skillpm/skillpm/pkg/internal/strictjson"
)

// A Preset names another manifest, as an item of "extends" does. It is a file
// on this machine, or a file in a repository with any range or ref:
//
//	../../skills.json
//	acme/presets//web.json@^2
//
// A path that does not end in .json is a folder, and means its skills.json.
type Preset struct {
	Location     Location // the file itself, unless the preset is remote
	Path         string   // in the repository; empty unless the preset is remote
	Version, Ref string
}

// ParsePreset reads an item of "extends".
func ParsePreset(text string) (Preset, error) {
	s, err := ParseSource(text)
	isFile := func(name string) bool { return strings.HasSuffix(strings.ToLower(name), ".json") }
	switch {
	case isFile(text) && !strings.Contains(text, ":") && !s.Location.IsLocal() && s.Path == "":
		return Preset{}, fmt.Errorf("write a file of the project as ./%s, and one in a repository as owner/repo//FILE", path.Clean(text))
	case err != nil:
		return Preset{}, err
	case s.Page+s.Skill != "" || !s.Location.IsLocal() && isFile(string(s.Location)) && s.Path == "":
		return Preset{}, errors.New("write a preset as REPOSITORY//FILE, with @ before a range and # before a branch")
	case s.Location.IsLocal() && s.Version+s.Ref == "":
		if s.Location = s.Location.Join(s.Path); !isFile(string(s.Location)) {
			s.Location = s.Location.Join(FileName)
		}
		return Preset{Location: s.Location}, nil
	case !isFile(s.Path):
		s.Path = path.Join(s.Path, FileName)
	}
	return Preset{s.Location.Short(), s.Path, s.Version, s.Ref}, nil
}

// IsRemote reports whether p is read from a repository, and is therefore locked.
func (p Preset) IsRemote() bool { return p.Path != "" }

// Name returns p without its range or ref.
func (p Preset) Name() string { return strings.TrimSuffix(string(p.Location)+"//"+p.Path, "//") }

// String returns p in the form that ParsePreset reads. It is p's key in the lock.
func (p Preset) String() string {
	switch {
	case p.Version != "":
		return p.Name() + "@" + p.Version
	case p.Ref != "":
		return p.Name() + "#" + p.Ref
	}
	return p.Name()
}

func (m *Manifest) readExtends(typed []string) error {
	for i, text := range typed {
		p, err := ParsePreset(text)
		if err != nil {
			return m.doc.Errorf(m.extendsItem(i), "extends[%d]: %w", i, err)
		}
		m.Extends = append(m.Extends, p)
	}
	return nil
}

func (m *Manifest) extendsItem(i int) *hujson.Value {
	return &strictjson.Member(&m.doc.Root, "extends").Value.(*hujson.Array).Elements[i]
}

// SetExtends replaces an item of "extends". It does not change what m has inherited.
func (m *Manifest) SetExtends(i int, p Preset) {
	m.Extends[i] = p
	items := cmp.Or(m.settingEdits["extends"], strictjson.Member(&m.doc.Root, "extends").Value)
	list := hujson.Value{Value: items}.Clone().Value.(*hujson.Array)
	list.Elements[i].Value = oneLine(p.String())
	m.settingEdits["extends"] = list
}

// CheckRemote refuses what a preset from a repository may not have: a path on
// this machine, and any say in where files are written.
func (m *Manifest) CheckRemote() error {
	const why = "a remote preset cannot"
	for _, key := range []string{"dir", "agents", "link", "vendor", "index"} {
		if v := strictjson.Member(&m.doc.Root, key); v != nil {
			return m.doc.Errorf(v, "%s choose where files are written, so it cannot have %q", why, key)
		}
	}
	for i, p := range m.Extends {
		if isRelative := !p.IsRemote() && strings.HasPrefix(string(p.Location), "."); p.Location.OnThisMachine() && !isRelative {
			return m.doc.Errorf(m.extendsItem(i), "%s name the local path %s", why, p.Location)
		}
	}
	for _, member := range strictjson.Members(strictjson.Member(&m.doc.Root, "skills")) {
		name := strictjson.Key(member)
		e := m.Skills[name]
		marketplace, _ := ParseSource(e.Source.Plugin.Marketplace)
		switch {
		case e.Source.Location != "" && e.Source.Location.OnThisMachine():
			return m.doc.Errorf(&member.Value, "%s: %s name the local path %s", name, why, e.Source.Location)
		case marketplace.Location != "" && marketplace.Location.OnThisMachine():
			return m.doc.Errorf(&member.Value, "%s: %s name the local path %s", name, why, marketplace.Location)
		case strictjson.Member(&member.Value, "patch") != nil:
			return m.doc.Errorf(&member.Value, `%s: %s name a local path, so it cannot have a "patch"`, name, why)
		case strictjson.Member(&member.Value, "agents") != nil:
			return m.doc.Errorf(&member.Value, `%s: %s choose where files are written, so it cannot have "agents"`, name, why)
		}
	}
	return nil
}
