package ops

import (
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// An audience is the agents that get a skill.
type audience struct {
	agents []manifest.Agent
	// limited is set if every entry that needs the skill names its agents. Such a
	// skill stays out of the index files, which any agent may read.
	limited bool
}

// audiences returns the audience of each skill, or nil if no entry names its
// agents. A skill goes to the agents of its own entry, and to those of every
// entry that requires it.
func audiences(m *manifest.Manifest, lock *lockfile.Lock) map[string]audience {
	if !hasLimits(m) {
		return nil
	}
	all := map[string]audience{}
	for _, root := range m.Names() {
		agents, limited := m.Skills[root].Agents, true
		if agents == nil {
			agents, limited = m.Agents, false
		}
		for name := range lock.Closure(root) {
			a, seen := all[name]
			all[name] = audience{manifest.MergeAgents(a.agents, agents), limited && (a.limited || !seen)}
		}
	}
	return all
}

func hasLimits(m *manifest.Manifest) bool {
	return slices.ContainsFunc(m.Names(), func(name string) bool { return m.Skills[name].Agents != nil })
}

// limitedSkills lists the skills whose audience is limited.
func limitedSkills(m *manifest.Manifest, lock *lockfile.Lock) []string {
	all := audiences(m, lock)
	return slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(name string) bool { return !all[name].limited })
}

// checkLimits finds the entries whose "agents" cannot be kept to. It is a
// failure if an agent that the manifest names would load a skill that leaves it
// out. It is only a warning that unnamed agents read the shared folder too.
func (w *Workspace) checkLimits(m *manifest.Manifest, lock *lockfile.Lock, plan *install.Plan) (failures, warnings diag.Errors) {
	all := audiences(m, lock)
	if all == nil {
		return nil, nil
	}
	removed, named, shared := plan.Removals(), m.AllAgents(), w.AgentFolder(manifest.SharedAgent)
	for _, name := range m.Names() {
		limit := m.Skills[name].Agents
		if limit == nil || m.Skills[name].Disabled {
			continue
		}
		linked := map[string]bool{paths.Real(w.SkillsDir()): true}
		for _, folder := range w.agentFolders(all[name].agents) {
			linked[paths.Real(filepath.Join(w.Root, folder))] = true
		}
		holdsSkill := func(folder string) bool {
			dir := paths.Real(filepath.Join(w.Root, folder))
			return linked[dir] || leadsTo(filepath.Join(dir, name), filepath.Join(paths.Real(w.SkillsDir()), name), removed)
		}
		allowsShared := slices.Contains(limit, manifest.SharedAgent)
		for _, agent := range named {
			if slices.Contains(limit, agent) || agent == manifest.SharedAgent || allowsShared && w.AgentFolder(agent) == shared {
				continue
			}
			folders := w.FoldersReadBy(agent)
			if i := slices.IndexFunc(folders, holdsSkill); i >= 0 {
				why := "give the two agents separate folders"
				if slices.Contains(all[name].agents, agent) {
					why = "limit the skills that require it too"
				} else if paths.Real(filepath.Join(w.Root, folders[i])) == paths.Real(w.SkillsDir()) {
					why = w.howToHide(m, folders[i], name)
				}
				failures = append(failures, diag.New(diag.Conflict, "%s is limited to %s, but %s would load it too, through %s", name, joinAgents(limit), agent, w.FS.Show(path.Join(folders[i], name))).
					WithHint(`add %q to the skill's "agents" in %s, or %s`, agent, manifest.FileName, why).For(name))
			}
		}
		if !allowsShared && holdsSkill(shared) {
			warnings = append(warnings, diag.New(diag.Conflict, "%s is limited to %s, but every agent that reads %s will load it", name, joinAgents(limit), w.FS.Show(shared)).
				WithHint(`to accept that, add %q to the skill's "agents" in %s`, manifest.SharedAgent, manifest.FileName).For(name))
		}
	}
	return failures, warnings
}
