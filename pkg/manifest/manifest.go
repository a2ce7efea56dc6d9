// Package manifest reads and edits skills.json, which says what a team wants,
// and defines the grammar of a source.
//
// The file is one JSON object. Its "skills" member maps each installed name
// to a [Source] as a string, or to an object with the keys source, type, path,
// version, ref, plugin, marketplace, allow, exclude, keep, patch, disabled, load
// and agents. The other members, all optional, are $schema, dir, agents, link,
// load, vendor, index, lint, search, extends and policy. An unknown or repeated
// key is an error. An edit leaves the rest of the file as it was typed.
//
// A manifest that extends others may also map a name to false, which drops an
// inherited skill, or to an object without a source, which changes only the keys
// that it has. Those take effect in [Manifest.Inherit].
package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/skillpm/skillpm/pkg/internal/strictjson"
	"github.com/skillpm/skillpm/pkg/skill"
)

// DefaultDir is the skills folder of a manifest that names none.
const DefaultDir = "skills"

// FileName is the manifest's name in a project's root.
const FileName = "skills.json"

// A Manifest is skills.json with its defaults filled in. Change it only
// through its methods, which keep the text in step.
type Manifest struct {
	Skills map[string]Entry
	Dir    string // where skills are installed
	Agents []Agent
	Link   LinkMode
	Load   Load // for entries that have none
	Vendor bool // whether installed skills are committed
	Index  Index
	Lint   Lint
	Search Search
	// Policies holds the manifest's own policy, if it has one, and those that it inherits.
	Policies []Layer

	Extends     []Preset
	Inheritance Inheritance // set by Inherit

	inherited map[string]Entry    // what the presets alone would give
	origins   map[string]string   // see InheritedFrom
	typedKeys map[string][]string // of each override that the file had when it was read

	doc                      *strictjson.Document // as it was parsed; clones share it
	settingEdits, skillEdits edits                // to the top of doc, and to its "skills"
}

// A LinkMode says how a skill gets into an agent's folder.
type LinkMode string

// The link modes.
const (
	Symlink LinkMode = "symlink"
	Copy    LinkMode = "copy"
)

// A Load says when an agent hears of a skill.
type Load string

// The values of "load".
const (
	Always   Load = "always"    // its description is in every request
	OnDemand Load = "on-demand" // the agent searches for it
)

func (l Load) check() error {
	if l != Always && l != OnDemand {
		return fmt.Errorf("must be %q or %q", Always, OnDemand)
	}
	return nil
}

// HasOnDemand reports whether any entry asks to load on demand, itself or by default.
func (m *Manifest) HasOnDemand() bool {
	for _, e := range m.Skills {
		if cmp.Or(e.Load, m.Load) == OnDemand {
			return true
		}
	}
	return false
}

// Index configures the index for agents.
type Index struct {
	Into   []string `json:"into"`   // files that hold it in a marked block
	Budget int      `json:"budget"` // in tokens; 0 is none
}

// Lint configures the linter.
type Lint struct {
	MaxBodyTokens int               `json:"maxBodyTokens"`
	Ignore        Globs             `json:"ignore"`
	Rules         map[string]string `json:"rules"` // severity by rule, as package lint names them
}

type settings struct {
	Schema  string                     `json:"$schema"`
	Skills  map[string]json.RawMessage `json:"skills" mistaken:"dependencies packages"`
	Dir     string                     `json:"dir" mistaken:"directory folder path"`
	Agents  []Agent                    `json:"agents" mistaken:"targets"`
	Link    LinkMode                   `json:"link"`
	Load    Load                       `json:"load"`
	Vendor  bool                       `json:"vendor"`
	Index   Index                      `json:"index"`
	Lint    Lint                       `json:"lint"`
	Search  Search                     `json:"search" mistaken:"sources"`
	Extends []string                   `json:"extends" mistaken:"presets preset include inherit"`
	Policy  *Policy                    `json:"policy" mistaken:"deny licenses minReleaseAge"`
}

// New returns a manifest with no skills.
func New() *Manifest {
	m, err := Parse([]byte("{\n  \"skills\": {}\n}\n"))
	if err != nil {
		panic(err)
	}
	return m
}

// Parse reads a manifest. Each error names its line.
func Parse(data []byte) (*Manifest, error) {
	doc, err := strictjson.Read(data)
	if err != nil {
		return nil, err
	}
	s := settings{Dir: DefaultDir, Agents: DefaultAgents(), Link: Symlink, Load: Always, Vendor: true, Lint: Lint{MaxBodyTokens: 5000}, Search: DefaultSearch()}
	if err := strictjson.Decode(doc, &doc.Root, FileName, &s); err != nil {
		return nil, err
	}
	if key, err := s.clean(); err != nil {
		return nil, doc.Errorf(strictjson.Member(&doc.Root, key), "%q: %w", key, err)
	}
	m := &Manifest{Skills: map[string]Entry{}, Dir: s.Dir, Agents: s.Agents, Link: s.Link, Load: s.Load, Vendor: s.Vendor, Index: s.Index, Lint: s.Lint, Search: s.Search, doc: doc}
	m.settingEdits, m.skillEdits = edits{}, edits{}
	if s.Policy != nil {
		m.Policies = []Layer{{*s.Policy, Origin{Name: FileName}}}
	}
	if err := m.readExtends(s.Extends); err != nil {
		return nil, err
	}
	return m, m.readSkills(strictjson.Member(&doc.Root, "skills"))
}

// clean makes the settings canonical, or says which key is at fault.
func (s *settings) clean() (key string, err error) {
	if s.Dir, err = projectPath(s.Dir); err != nil {
		return "dir", err
	}
	if err := cleanAgents(s.Agents); err != nil {
		return "agents", err
	}
	if err := s.Load.check(); err != nil {
		return "load", err
	}
	if err := s.Search.check(); err != nil {
		return "search", err
	}
	if err := cmp.Or(s.Policy, &Policy{}).check(); err != nil {
		return "policy", err
	}
	for i, file := range s.Index.Into {
		if s.Index.Into[i], err = projectPath(file); err != nil {
			return "index", err
		}
	}
	switch {
	case s.Link != Symlink && s.Link != Copy:
		return "link", fmt.Errorf("must be %q or %q", Symlink, Copy)
	case s.Index.Budget < 0:
		return "index", errors.New("the budget is negative")
	case s.Lint.MaxBodyTokens < 1:
		return "lint", errors.New("maxBodyTokens must be at least 1")
	}
	return "lint", s.Lint.Ignore.clean()
}

// projectPath cleans a path that skillpm will write to.
func projectPath(typed string) (string, error) {
	p := path.Clean(strings.ReplaceAll(typed, `\`, "/"))
	err := skill.CheckPath(p)
	if first, _, _ := strings.Cut(p, "/"); slices.Contains([]string{".skillpm", FileName, "skills-lock.json"}, strings.ToLower(first)) {
		err = errors.New("skillpm keeps that name for itself")
	}
	if p == "~" || strings.HasPrefix(p, "~/") {
		err = errors.New("it is in your home folder")
	}
	if err != nil {
		return "", fmt.Errorf("%q is not a safe path inside the project: %w", typed, err)
	}
	return p, nil
}

func (m *Manifest) readSkills(skills *hujson.Value) error {
	folded := map[string]string{}
	for _, member := range strictjson.Members(skills) {
		name := strictjson.Key(member)
		if err := skill.CheckFolderName(name); err != nil {
			return m.doc.Errorf(&member.Name, "%q cannot be a skill's name: %w", name, err)
		}
		if other := folded[skill.Fold(name)]; other != "" {
			return m.doc.Errorf(&member.Name, "the names %q and %q differ only in letter case", other, name)
		}
		folded[skill.Fold(name)] = name

		var typed entryJSON
		if kind := member.Value.Value.Kind(); kind == 'f' {
			continue
		} else if kind == '"' {
			typed.Source = member.Value.Value.(hujson.Literal).String()
		} else if err := strictjson.Decode(m.doc, &member.Value, name, &typed); err != nil {
			return err
		} else if len(m.Extends) > 0 && strictjson.Member(&member.Value, "source") == nil && string(typed.Type)+typed.Plugin+typed.Marketplace == "" {
			continue
		}
		entry, err := typed.entry(name)
		if err != nil {
			return m.doc.Errorf(&member.Value, "%s: %w", name, err)
		}
		m.Skills[name] = entry
	}
	return nil
}

// Names lists the manifest's skills in order.
func (m *Manifest) Names() []string { return slices.Sorted(maps.Keys(m.Skills)) }
