package install

import (
	"maps"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// findFormerDir finds the skills folder that was in use before "dir" changed.
// A fresh clone has no state file, so there the agents' links have to show it.
func (t *Tree) findFormerDir() {
	if t.state.Dir == "" {
		t.state.Dir = t.linkedSkillsDir()
	}
	if p, err := t.root.Resolve(t.state.Dir); t.state.Dir != "" && err == nil && p != t.skills.path {
		t.formerDir = p
	}
}

// linkedSkillsDir returns the name of the skills folder that the links of
// locked skills lead to, or "". A link that the user made to another folder
// does not count: that folder has no generated index.
func (t *Tree) linkedSkillsDir() string {
	hasIndex := func(dir fstxn.Path) bool {
		file, _ := t.root.ReadFile(t.root.Name(dir.Join(IndexFile)))
		return isIndex(file.Data)
	}
	for _, agent := range t.Agents {
		p, err := t.root.Resolve(agent.Folder)
		if err != nil || !t.root.Exists(p) {
			continue // readAgents reports the error
		}
		for _, name := range slices.Sorted(maps.Keys(t.Skills)) {
			f := &folder{dir: &directory{path: p}, skill: name}
			if f.found, err = t.root.Scan(f.path()); err != nil || len(t.Skills[name].Previous) == 0 {
				continue
			}
			dir, ok := linkedDir(f)
			movedByHand := ok && !t.root.Exists(dir.Join(name)) && hasIndex(t.skills.path)
			if ok && (dir == t.skills.path || t.isInProject(dir) && (movedByHand || hasIndex(dir))) {
				return t.root.Name(dir)
			}
		}
	}
	return ""
}

// isInProject reports whether dir belongs to this project, and not to another
// one around it or inside it.
func (t *Tree) isInProject(dir fstxn.Path) bool {
	for ; dir != t.root.Project(); dir = dir.Dir() {
		if !dir.IsBelow(t.root.Project()) || t.root.Exists(dir.Join(manifest.FileName)) {
			return false
		}
	}
	return true
}

// warnOfStrandedSkills names the own skills that a change of "dir" leaves behind.
func (t *Tree) warnOfStrandedSkills() {
	d := t.directory(t.formerDir)
	if d == nil {
		return
	}
	for _, name := range t.skillsIn(d, func(name string) bool { return d.folder(name) != nil && d.folder(name).holds != stranger }) {
		from, to := t.show(path.Join(d.name, name)), t.show(path.Join(t.Dir, name))
		t.warnings = append(t.warnings, diag.New(diag.Unmanaged, "your own skill %s stays in %s, so it is no longer linked or indexed", name, t.show(d.name)).
			WithHint("move it with `mv %s`, then run `skillpm install`", diag.Quote(from, to)))
	}
}
