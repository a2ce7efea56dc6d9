package linter

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// loadedTogether returns each group of the folders that one agent would load. A
// folder may be in several.
//
// The skills of one collection are a group. So are those of the collections that
// an agent reads at the project's root, such as .agents/skills and .codex/skills.
// A folder name that several of those have is one skill, built for each agent.
func (p policy) loadedTogether(folders []*folder) [][]*folder {
	collections := map[string][]*folder{}
	for _, f := range folders {
		if _, isSource := p.sources[f.dir]; !isSource {
			dir := p.collectionOf(f)
			collections[dir] = append(collections[dir], f)
		}
	}
	groups := slices.Collect(maps.Values(collections))

	linked := map[string]bool{} // the agents' folders in which the project's skills appear
	for _, agent := range p.Manifest.AllAgents() {
		if target, err := agent.Target(); err == nil && p.HasManifest {
			linked[target.Folder] = true
		}
	}
	done := map[string]bool{}
	for _, target := range manifest.Targets() {
		dirs := []string{filepath.Join(p.Root, target.Folder), filepath.Join(p.Root, target.Own)}
		if linked[target.Folder] {
			dirs = slices.Insert(dirs, 0, p.SkillsDir)
		}
		dirs = slices.DeleteFunc(slices.Compact(dirs), func(dir string) bool { return dir == p.Root || collections[dir] == nil })
		key := strings.Join(dirs, "\x00")
		if len(dirs) < 2 || done[key] {
			continue
		}
		var group []*folder
		taken := map[string]bool{}
		for _, dir := range dirs {
			for _, f := range collections[dir] {
				if name := filepath.Base(f.dir); !taken[name] {
					taken[name], group = true, append(group, f)
				}
			}
		}
		done[key], groups = true, append(groups, group)
	}
	return groups
}

// collectionOf returns the nearest folder of skills around f, or else its parent.
// Codex and OpenCode search such a folder at every depth.
func (p policy) collectionOf(f *folder) string {
	parent := filepath.Dir(f.dir)
	for dir := parent; dir != f.within && paths.Contains(f.within, dir); dir = filepath.Dir(dir) {
		if dir == p.SkillsDir || filepath.Base(dir) == "skills" {
			return dir
		}
	}
	return parent
}
