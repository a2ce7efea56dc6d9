package ops

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// This file finds the agents that would load a skill which the manifest keeps from them.

// checkHidden finds the disabled and on-demand skills that some agent would
// still list after the plan, through a link or a folder that is not skillpm's.
// The skills that have one cause share one error.
func (w *Workspace) checkHidden(m *manifest.Manifest, lock *lockfile.Lock, plan *install.Plan) (failures diag.Errors) {
	all := audiences(m, lock)
	for _, r := range []reach{disabled, onDemand} {
		names := withReach(all, r)
		if len(names) == 0 {
			continue
		}
		action := map[reach]string{disabled: "disabling it", onDemand: `"load": "on-demand"`}[r]
		for _, leak := range w.findLeaks(m, names, plan) {
			through, hint := w.FS.Show(leak.folder), leak.hint
			if name := leak.skills[0]; len(leak.skills) == 1 {
				through, hint = w.FS.Show(path.Join(leak.folder, name)), fmt.Sprintf("%s, or run `skillpm remove %s`", hint, diag.Quote(name))
			}
			err := diag.New(diag.Conflict, "%s would still load %s through %s, so %s has no effect", diag.Abridge(leak.agents, 3), diag.Abridge(leak.skills, 5), through, action)
			err.Skills = leak.skills
			failures = append(failures, err.WithHint("%s", hint))
		}
		for _, link := range plan.OutOfReach {
			if name := path.Base(link); all[name].reach == r {
				failures = append(failures, diag.New(diag.Conflict, "an agent would still load %s through %s, so %s has no effect", name, filepath.Join(w.Root, link), action).
					WithHint("set the variable that moves that folder, such as CLAUDE_CONFIG_DIR, as it was when you added the skill, and run the command again").For(name))
			}
		}
	}
	return failures
}

// A leak is a way in which agents reach skills that have no link from skillpm.
type leak struct {
	folder         string
	agents, skills []string
	hint           string
}

// findLeaks returns the first leak of each named skill that has one.
func (w *Workspace) findLeaks(m *manifest.Manifest, names []string, plan *install.Plan) (leaks []leak) {
	removed, agents, skillsDir := plan.Removals(), w.agentsByFolder(m), paths.Real(w.SkillsDir())
	for _, folder := range slices.Sorted(maps.Keys(agents)) {
		dir := paths.Real(filepath.Join(w.Root, folder))
		// A linked folder outside the project may hold another checkout's copy of a skill.
		isElsewhere := w.LeadsOutside(folder) && slices.Contains(w.agentFolders(m.AllAgents()), folder)
		names = slices.DeleteFunc(names, func(name string) bool {
			link := filepath.Join(dir, name)
			if _, missing := os.Lstat(link); dir != skillsDir && (missing != nil || removed[link] || !isElsewhere && !leadsTo(link, filepath.Join(skillsDir, name), removed)) {
				return false
			}
			if hint := w.howToHide(m, folder, name); len(leaks) == 0 || leaks[len(leaks)-1].hint != hint {
				leaks = append(leaks, leak{folder: folder, agents: agents[folder], hint: hint})
			}
			last := &leaks[len(leaks)-1]
			last.skills = append(last.skills, name)
			return true
		})
	}
	return leaks
}

// howToHide says how to stop the agents of a folder from reaching the named skill.
func (w *Workspace) howToHide(m *manifest.Manifest, folder, name string) string {
	switch {
	case w.LeadsOutside(folder):
		return fmt.Sprintf("%s leads outside the project, so replace that symlink with a real folder", folder)
	case path.Clean(folder) == path.Clean(m.Dir):
		return fmt.Sprintf(`set "dir" in %s to a folder that agents do not read`, manifest.FileName)
	case paths.Real(filepath.Join(w.Root, folder)) == paths.Real(w.SkillsDir()):
		return fmt.Sprintf("%s and %s are one folder, so replace the symlink between them with a real folder", w.FS.Show(folder), w.FS.Show(m.Dir))
	}
	return "delete the link " + w.FS.Show(path.Join(folder, name))
}

// leadsTo reports whether link is target, or leads there through symlinks that stay.
func leadsTo(link, target string, removed map[string]bool) bool {
	const maxHops = 40
	for range maxHops {
		if link = filepath.Join(paths.Real(filepath.Dir(link)), filepath.Base(link)); link == target {
			return true
		}
		next, err := os.Readlink(link)
		if err != nil || removed[link] {
			break
		}
		if !filepath.IsAbs(next) {
			next = filepath.Join(filepath.Dir(link), next)
		}
		link = filepath.Clean(next)
	}
	return false
}

// checkLimits finds the skills that would reach an agent outside their "agents".
// That is a failure if the manifest names the agent. It is only a warning if the
// skill is in the shared folder, which agents read without being named.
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
