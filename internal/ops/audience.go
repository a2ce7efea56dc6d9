package ops

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/guide"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// An audience says which agents get a skill, and how. It is the one place where
// "disabled", "load" and "agents" take effect. The zero value suits an own skill.
type audience struct {
	reach  reach
	agents []manifest.Agent // nil if no entry names any: all of the project's
	// limited is set if every entry that needs the skill names its agents.
	limited bool
}

// A reach is how an agent comes to a skill. Each is less visible than the one before.
type reach int

const (
	resident reach = iota // by a link
	onDemand              // through the guide skill
	disabled              // not at all
)

// isIndexed reports whether the skill is in the index files. A limited skill is
// not, because any agent may read them.
func (a audience) isIndexed() bool { return a.reach == resident && !a.limited }

// audiences returns the audience of each managed skill that has other than the
// zero one. A skill goes to the agents of its own entry, and to those of every
// entry that requires it.
func audiences(m *manifest.Manifest, lock *lockfile.Lock) map[string]audience {
	all := map[string]audience{}
	if hasLimits(m) {
		for _, root := range m.Names() {
			agents, limited := m.Skills[root].Agents, true
			if agents == nil {
				agents, limited = m.Agents, false
			}
			for name := range lock.Closure(root) {
				a, seen := all[name]
				all[name] = audience{resident, manifest.MergeAgents(a.agents, agents), limited && (a.limited || !seen)}
			}
		}
	}
	setReach := func(name string, r reach) { all[name] = audience{r, all[name].agents, all[name].limited} }
	for name := range lock.OnDemand(m) {
		setReach(name, onDemand)
	}
	for name, e := range m.Skills {
		if e.Disabled {
			setReach(name, disabled)
		}
	}
	return all
}

// withReach lists, in order, the skills that have that reach. It must not be resident.
func withReach(all map[string]audience, r reach) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return all[name].reach != r })
}

// OnDemand lists, in order, the enabled skills that load on demand. Every other
// enabled skill is resident. It reads the lock only if there are any.
func (w *Workspace) OnDemand(ctx context.Context) ([]string, error) {
	if !w.Manifest.HasOnDemand() {
		return nil, nil
	}
	lock, err := w.Lock(ctx)
	if err != nil {
		return nil, err
	}
	return withReach(audiences(w.Manifest, lock), onDemand), nil
}

func (w *Workspace) guide(m *manifest.Manifest) guide.Guide {
	if w.Personal {
		return guide.Guide{Dir: filepath.ToSlash(filepath.Join(w.Root, m.Dir)), Personal: true}
	}
	return guide.Guide{Dir: m.Dir}
}

func hasLimits(m *manifest.Manifest) bool {
	return slices.ContainsFunc(m.Names(), func(name string) bool { return m.Skills[name].Agents != nil })
}

// checkLimits finds the entries whose "agents" cannot be kept to. It is a
// failure if an agent that the manifest names would load a skill that leaves it
// out. It is only a warning that unnamed agents read the shared folder too.
func (w *Workspace) checkLimits(m *manifest.Manifest, lock *lockfile.Lock, plan *install.Plan) (failures, warnings diag.Errors) {
	if !hasLimits(m) {
		return nil, nil
	}
	all := audiences(m, lock)
	removed, named, shared := plan.Removals(), m.AllAgents(), w.AgentFolder(manifest.SharedAgent)
	for _, name := range m.Names() {
		limit := m.Skills[name].Agents
		if limit == nil || all[name].reach != resident {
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
