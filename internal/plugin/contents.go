package plugin

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Part is something that a plugin may have besides skills.
type Part string

// The parts.
const (
	Hooks      Part = "hooks"
	Commands   Part = "commands"
	Agents     Part = "agents"
	MCPServers Part = "MCP servers"
	LSPServers Part = "LSP servers"
)

// Join lists parts for a message.
func Join(parts []Part) string {
	var words []string
	for _, part := range parts {
		words = append(words, string(part))
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// components are the keys that a plugin's manifest and a marketplace's entry share.
type components struct {
	Skills     pathList `json:"skills"`
	Hooks      presence `json:"hooks"`
	Commands   presence `json:"commands"`
	Agents     presence `json:"agents"`
	MCPServers presence `json:"mcpServers"`
	LSPServers presence `json:"lspServers"`
}

// A pathList is one path or an array of them.
type pathList []string

func (l *pathList) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*l = pathList{""}
		return json.Unmarshal(data, &(*l)[0])
	}
	return json.Unmarshal(data, (*[]string)(l))
}

// A presence says whether a key has a value that is not empty.
type presence bool

func (p *presence) UnmarshalJSON(data []byte) error {
	*p = string(data) != "null" && strings.Trim(string(data), "[]{}\" \t\r\n") != ""
	return nil
}

type pluginJSON struct {
	Schema      string `json:"$schema"`
	Name        string `json:"name"`
	Description string `json:"description"`
	components
}

// readManifest records a plugin's own manifest, and returns the plugin. It
// returns none for a plugin.json that belongs to some other program.
func (c *Catalog) readManifest(file skill.File) ([]Plugin, error) {
	m, err := decode[pluginJSON](file)
	f := pluginFormats[slices.IndexFunc(pluginFormats, func(f format) bool { return strings.HasSuffix("/"+file.Path, "/"+f.file) })]
	if f.agent == "" {
		if err != nil || !strings.HasPrefix(m.Schema, "https://agent-plugins.org/") {
			return nil, nil //nolint:nilerr // many programs have a plugin.json
		}
		m.Skills = nil // this format has no such key
	}
	if err != nil {
		return nil, err
	}
	c.manifests[file.Path] = m
	return []Plugin{{Name: m.Name, Description: m.Description, Agent: f.agent, Dir: path.Clean(strings.TrimSuffix(file.Path, f.file))}}, nil
}

// manifestOf returns the manifest in p's folder: that of p's agent, or else the
// first that there is.
func (c Catalog) manifestOf(p Plugin) (pluginJSON, error) {
	own := slices.IndexFunc(pluginFormats, func(f format) bool { return f.agent == p.Agent })
	for _, f := range slices.Concat(pluginFormats[own:own+1], pluginFormats) {
		file := path.Join(p.Dir, f.file)
		if m, ok := c.manifests[file]; ok || c.broken[file] != nil {
			return m, c.broken[file]
		}
	}
	return pluginJSON{}, nil
}

// Open returns p with its skills and its other parts. The plugin's files must
// be in c's source.
func (c Catalog) Open(p Plugin) Plugin {
	own, err := c.manifestOf(p)
	if err != nil && !p.exclusive {
		p.Err = diag.New(diag.InvalidSource, "%w", err).WithHint("ask its author to fix it; until then, add the skills by name")
		return p
	}
	found, listed := map[string]bool{}, slices.Clone(p.entry.Skills)
	if !p.exclusive {
		listed = append(listed, own.Skills...)
		c.addSkillsIn(found, c.follow(path.Join(p.Dir, "skills")))
	}
	seen := map[string]bool{}
	for _, rel := range listed {
		dir, ok := below(p.Dir, strings.TrimSuffix(rel, skill.FileName))
		if dir = c.follow(dir); !ok || seen[dir] {
			continue
		}
		seen[dir] = true
		if c.isSkill[dir] {
			found[dir] = true
		} else {
			c.addSkillsIn(found, dir)
		}
	}
	if len(found) == 0 && !p.exclusive && c.isSkill[p.Dir] {
		found[p.Dir] = true
	}
	p.Skills, p.OtherParts = slices.Sorted(maps.Keys(found)), c.otherParts(p, own.components)
	return p
}

func (c Catalog) addSkillsIn(found map[string]bool, dir string) {
	for _, child := range c.children[dir] {
		if child = c.follow(child); c.isSkill[child] {
			found[child] = true
		}
	}
}

// follow returns where dir leads if it, or its parent, is a known symlink.
func (c Catalog) follow(dir string) string {
	const maxHops = 8
	for range maxHops {
		link, rest := dir, ""
		if c.tree.Links[link] == "" {
			link, rest = path.Dir(dir), path.Base(dir)
		}
		target, ok := below(path.Dir(link), c.tree.Links[link])
		if c.tree.Links[link] == "" || !ok {
			break
		}
		dir = path.Join(target, rest)
	}
	return dir
}

func (c Catalog) otherParts(p Plugin, own components) []Part {
	var parts []Part
	add := func(part Part, declared presence, files ...string) {
		if bool(declared) || slices.ContainsFunc(files, func(file string) bool { return c.tree.Exists(path.Join(p.Dir, file)) }) {
			parts = append(parts, part)
		}
	}
	add(Hooks, own.Hooks || p.entry.Hooks, "hooks/hooks.json", "hooks.json")
	add(Commands, own.Commands || p.entry.Commands, "commands")
	add(Agents, own.Agents || p.entry.Agents, "agents")
	add(MCPServers, own.MCPServers || p.entry.MCPServers, ".mcp.json", "mcp.json")
	add(LSPServers, own.LSPServers || p.entry.LSPServers, ".lsp.json")
	return parts
}
