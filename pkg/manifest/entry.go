package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// An Entry is one wanted skill.
type Entry struct {
	Source   Source
	Allow    []string // lint rules that are waived
	Exclude  Globs    // upstream files that are left out
	Keep     Globs    // files that the skill writes for itself
	Patch    string   // a file of local changes, relative to the project
	Disabled bool
	Agents   []Agent // if set, the agents that get the skill, in place of the project's
	Load     Load    // if set, replaces the project's
	// Unvendored keeps the skill's files out of git, though the project commits the others.
	Unvendored bool
}

type entryJSON struct {
	Source      string   `json:"source" mistaken:"url repo repository git from"`
	Type        Type     `json:"type,omitempty" mistaken:"kind sourceType"`
	Path        string   `json:"path,omitempty" mistaken:"dir directory folder subdir skill name"`
	Version     string   `json:"version,omitempty" mistaken:"range"`
	Ref         string   `json:"ref,omitempty" mistaken:"branch tag commit rev sha"`
	Plugin      string   `json:"plugin,omitempty"`
	Marketplace string   `json:"marketplace,omitempty"`
	Allow       []string `json:"allow,omitempty"`
	Exclude     Globs    `json:"exclude,omitempty" mistaken:"ignore"`
	Keep        Globs    `json:"keep,omitempty"`
	Patch       string   `json:"patch,omitempty"`
	Disabled    bool     `json:"disabled,omitempty"`
	Load        Load     `json:"load,omitempty"`
	Agents      []Agent  `json:"agents,omitempty" mistaken:"agent targets"`
	Vendor      *bool    `json:"vendor,omitempty"`
}

func (e Entry) json() entryJSON {
	s := e.Source
	typed := entryJSON{string(s.Location), s.Type, s.Path, s.Version, s.Ref, s.Plugin.Name, s.Plugin.Marketplace, e.Allow, e.Exclude, e.Keep, e.Patch, e.Disabled, e.Load, e.Agents, nil}
	if e.Unvendored {
		typed.Vendor = new(false)
	}
	if s.Page != "" {
		typed.Source = s.String()
	}
	return typed
}

func (j entryJSON) entry(name string) (Entry, error) {
	if j.Source == "" {
		return Entry{}, errors.New(`"source" is missing`)
	}
	s, err := ParseSource(j.Source)
	if err != nil {
		return Entry{}, err
	}
	switch {
	case j.Path != "" && s.Path+s.Page != "", j.Version != "" && s.Version != "", j.Ref != "" && s.Ref != "":
		return Entry{}, errors.New(`the path, version or ref is given twice: in "source", and by its own key`)
	case s.Skill != "" && s.Skill != name:
		return Entry{}, fmt.Errorf(`the source picks the skill %q; use that as the key, give "path" to rename it, or write #%[1]s for a branch`, s.Skill)
	}
	s.Skill, s.Version, s.Ref = "", cmp.Or(s.Version, strings.TrimSpace(j.Version)), cmp.Or(s.Ref, strings.TrimSpace(j.Ref))
	if s.Path, err = CleanPath(cmp.Or(s.Path, strings.ReplaceAll(j.Path, `\`, "/"))); err != nil {
		return Entry{}, err
	}
	if j.Patch != "" {
		if j.Patch, err = projectPath(j.Patch); err != nil {
			return Entry{}, err
		}
	}
	if j.Agents != nil && len(j.Agents) == 0 {
		return Entry{}, errors.New(`"agents" is empty; to hide the skill from every agent, set "disabled": true`)
	}
	if err := cmp.Or(j.Load, Always).check(); err != nil {
		return Entry{}, fmt.Errorf(`"load" %w`, err)
	}
	if j.Vendor != nil && *j.Vendor {
		return Entry{}, errors.New(`a skill's "vendor" can only be false; leave it out to follow the project's`)
	}
	s.Type, s.Plugin = j.Type, Plugin{j.Plugin, j.Marketplace}
	err = cmp.Or(s.Type.Check(s.Location), s.checkSelector(), s.checkPlugin(), j.Exclude.clean(), j.Keep.clean(), cleanAgents(j.Agents))
	return Entry{s, j.Allow, j.Exclude, j.Keep, j.Patch, j.Disabled, j.Agents, j.Load, j.Vendor != nil}, err
}

// Globs are patterns for slash-separated paths, read as in .gitignore: one
// with no slash matches at any depth, one that matches a folder matches all
// in it, and ** crosses folders.
type Globs []string

// Match reports whether any pattern covers the file at name.
func (g Globs) Match(name string) bool {
	return slices.ContainsFunc(g, func(pattern string) bool {
		pattern = strings.TrimSuffix(pattern, "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
		return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
	})
}

// ParseGlobs checks patterns as a user types them, and makes them canonical.
func ParseGlobs(patterns []string) (Globs, error) {
	g := Globs(slices.Clone(patterns))
	return g, g.clean()
}

// clean checks the manifest's patterns, and turns their backslashes into
// slashes. Match does not do that itself, because a lock from an earlier release
// may hold a backslash, and its hash covers the files that were matched then.
func (g Globs) clean() error {
	for i, typed := range g {
		pattern := strings.NewReplacer(`\\`, "/", `\`, "/").Replace(typed)
		// In \[id\].md the backslashes can only be escapes.
		if strings.Contains(typed, `\]`) || strings.Contains(typed, `\}`) || !doublestar.ValidatePattern(pattern) {
			pattern = typed
		}
		if pattern == "" || pattern[0] == '!' || !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("%q is not a valid glob", typed)
		}
		g[i] = pattern
	}
	return nil
}

// Vendors reports whether the project commits the named skill's files.
func (m *Manifest) Vendors(name string) bool { return m.Vendor && !m.Skills[name].Unvendored }
