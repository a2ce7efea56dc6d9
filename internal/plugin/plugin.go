// Package plugin reads the manifests with which a publisher groups skills into
// plugins, and the marketplaces that list plugins.
//
// It knows the formats of Claude Code, Codex and Cursor, and Agent Plugins 1.0.
// Every file is untrusted. A file that cannot be read is recorded as a problem,
// and does not affect the others.
package plugin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

const (
	maxFileSize  = 4 << 20
	maxTotalSize = 32 << 20
	maxPlugins   = 10_000
	maxPaths     = 200_000 // skills of all plugins together, counting repeats
)

// A format is a manifest's path, and the agent that it is written for. An empty
// agent stands for all of them.
type format struct {
	file  string
	agent manifest.Agent
}

var (
	marketplaceFormats = []format{
		{".claude-plugin/marketplace.json", "claude"},
		{".agents/plugins/marketplace.json", "codex"},
		{".agents/plugins/api_marketplace.json", "codex"},
		{".cursor-plugin/marketplace.json", "cursor"},
	}
	pluginFormats = []format{
		{".claude-plugin/plugin.json", "claude"},
		{".codex-plugin/plugin.json", "codex"},
		{".cursor-plugin/plugin.json", "cursor"},
		{"plugin.json", ""},
	}
)

// ManifestPaths lists where a folder may have manifests, relative to itself.
// Only the root of a source can have a marketplace.
func ManifestPaths(isRoot bool) []string {
	formats := pluginFormats
	if isRoot {
		formats = slices.Concat(marketplaceFormats, pluginFormats)
	}
	var files []string
	for _, f := range formats {
		files = append(files, f.file)
	}
	return files
}

// IsManifest reports whether file is one of the [ManifestPaths] of some folder.
func IsManifest(file string) bool {
	return path.Base(file) == "plugin.json" || marketplaceRank(file) >= 0
}

// marketplaceRank returns the index of file in marketplaceFormats, or -1.
func marketplaceRank(file string) int {
	return slices.IndexFunc(marketplaceFormats, func(f format) bool { return f.file == file })
}

// IsManifestFolder reports whether a folder of that name holds a plugin's manifest.
func IsManifestFolder(name string) bool {
	return slices.ContainsFunc(pluginFormats, func(f format) bool { return f.agent != "" && path.Dir(f.file) == name })
}

// A Tree is what [Read] needs to know of a source. All paths start at its root.
type Tree struct {
	Manifests skill.Files       // those of ManifestPaths that exist
	Skills    []string          // the folders that hold a SKILL.md
	Links     map[string]string // the targets of symlinks that may stand for skills
	Exists    func(path string) bool
	// IsRemote is set if the source is not on this machine.
	IsRemote bool
}

// A Plugin is a named group of skills and other parts.
type Plugin struct {
	Name        string
	Description string
	Agent       manifest.Agent // whose manifest describes it; "" for every agent
	Marketplace string         // the file that lists it, if any does

	// Repository is empty if the plugin is in the source that describes it.
	Repository manifest.Location
	Ref        string // the commit, tag or branch of Repository; "" is its default
	Dir        string // the plugin's folder
	Err        error  // why it cannot be installed

	// Skills and OtherParts are empty for a plugin in another repository,
	// until [Catalog.Open] of that repository fills them in.
	Skills     []string
	OtherParts []Part

	entry     components // what the marketplace says that it has
	exclusive bool       // entry lists all of its skills
}

// A Catalog holds the plugins that one source describes.
type Catalog struct {
	// Plugins has the marketplaces' entries first. A name comes once for each
	// agent that the publisher describes it to.
	Plugins  []Plugin
	Problems []error // the files that could not be read

	tree      Tree
	children  map[string][]string // the skills and symlinks directly in each folder
	isSkill   map[string]bool
	manifests map[string]pluginJSON // by file
	broken    map[string]error      // by file
}

// Read parses the manifests of a source.
func Read(tree Tree) Catalog {
	c := Catalog{tree: tree, children: map[string][]string{}, isSkill: map[string]bool{}, manifests: map[string]pluginJSON{}, broken: map[string]error{}}
	for _, dir := range tree.Skills {
		c.isSkill[dir] = true
	}
	for _, dir := range slices.Concat(tree.Skills, slices.Sorted(maps.Keys(tree.Links))) {
		if dir != "." {
			c.children[path.Dir(dir)] = append(c.children[path.Dir(dir)], dir)
		}
	}
	var listed, unlisted []Plugin
	var size int64
	for _, file := range tree.Manifests {
		var plugins []Plugin
		var err error
		if size += min(file.Size, maxFileSize); size > maxTotalSize {
			err = &skill.LimitError{What: "the source", Limit: "32 MiB of plugin manifests"}
		} else if i := marketplaceRank(file.Path); i >= 0 {
			plugins, err = readMarketplace(file, marketplaceFormats[i].agent, tree.IsRemote)
			listed = append(listed, plugins...)
		} else {
			plugins, err = c.readManifest(file)
			unlisted = append(unlisted, plugins...)
		}
		if err != nil {
			c.broken[file.Path] = fmt.Errorf("%s cannot be read: %w", file.Path, err)
			c.Problems = append(c.Problems, c.broken[file.Path])
		}
	}
	slices.SortStableFunc(listed, func(a, b Plugin) int { return marketplaceRank(a.Marketplace) - marketplaceRank(b.Marketplace) })
	count := 0
	for _, p := range slices.Concat(listed, unlisted) {
		if p.Err == nil && p.Repository == "" {
			p = c.Open(p)
		}
		if count += len(p.Skills); count > maxPaths {
			c.Problems = append(c.Problems, &skill.LimitError{What: "the source", Limit: "200,000 skills in all of its plugins"})
			break
		}
		c.Plugins = append(c.Plugins, p)
	}
	return c
}

// Find returns the plugin of that name. If several manifests describe it, the
// first one counts, unless the agent's own marketplace has it in this source.
func (c Catalog) Find(name string, agent manifest.Agent) (Plugin, bool) {
	i := slices.IndexFunc(c.Plugins, func(p Plugin) bool {
		return p.Name == name && agent != "" && p.Agent == agent && p.Marketplace != "" && p.Repository == "" && p.Err == nil
	})
	if i < 0 {
		i = slices.IndexFunc(c.Plugins, func(p Plugin) bool { return p.Name == name })
	}
	if i < 0 {
		return Plugin{}, false
	}
	return c.Plugins[i], true
}

// HasBrokenMarketplace reports whether one of the Problems is with a marketplace.
func (c Catalog) HasBrokenMarketplace() bool {
	return slices.ContainsFunc(marketplaceFormats, func(f format) bool { return c.broken[f.file] != nil })
}

// Only returns a catalog that has p as its one plugin.
func (c Catalog) Only(p Plugin) Catalog {
	c.Plugins, c.Problems = []Plugin{p}, nil
	return c
}

func decode[T marketplaceJSON | pluginJSON](file skill.File) (value T, err error) {
	if file.Size > maxFileSize {
		return value, &skill.LimitError{What: "it", Limit: "4 MiB"}
	}
	data, err := file.Bytes()
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &value)
	}
	return value, err
}

// below joins a manifest's path to dir. It fails if the result leaves the source.
func below(dir, rel string) (string, bool) {
	joined := path.Join(dir, rel)
	return joined, !path.IsAbs(rel) && joined != ".." && !strings.HasPrefix(joined, "../")
}
