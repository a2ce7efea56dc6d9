package install

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// findFormerDir finds the skills folder that was in use before "dir" changed.
// A fresh clone has no state file, so there the agents' links or the old
// folder's receipts have to show it.
func (t *Tree) findFormerDir(ctx context.Context) {
	if t.state.Dir == "" {
		t.state.Dir = t.linkedSkillsDir()
	}
	if t.state.Dir == "" {
		t.state.Dir = t.receiptedSkillsDir(ctx)
	}
	if p, err := t.root.Resolve(t.state.Dir); t.state.Dir != "" && err == nil && p != t.skills.path {
		t.formerDir = p
	}
}

// linkedSkillsDir returns the name of the skills folder that the links of
// locked skills lead to, or "". A link that the user made to another folder
// does not count: that folder has no generated index.
func (t *Tree) linkedSkillsDir() string {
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
			movedByHand := ok && !t.root.Exists(dir.Join(name)) && t.hasIndex(t.skills.path)
			if ok && (dir == t.skills.path || t.isInProject(dir) && (movedByHand || t.hasIndex(dir))) {
				return t.root.Name(dir)
			}
		}
	}
	return ""
}

// receiptedSkillsDir returns the name of the one folder that has a generated
// index and a record of a locked skill, or "". It looks only if the skills
// folder has no index yet, and only at the default folder and what git tracks.
func (t *Tree) receiptedSkillsDir(ctx context.Context) string {
	if !t.Vendor || t.Personal || t.hasIndex(t.skills.path) {
		return ""
	}
	locked := slices.DeleteFunc(slices.Collect(maps.Keys(t.Skills)), func(name string) bool { return len(t.Skills[name].Previous) == 0 })
	if len(locked) == 0 {
		return ""
	}
	names := map[string]bool{manifest.DefaultDir: true}
	tracked, _ := t.git.Tracked(ctx, ".") // if git fails, the old folder only stays behind
	for file := range tracked {
		if path.Base(file) == IndexFile {
			names[path.Dir(file)] = true
		}
	}
	var found []string
	for name := range names {
		dir, err := t.root.Resolve(name)
		if err != nil || t.root.Name(dir) != name || !t.isInProject(dir) || !t.hasIndex(dir) {
			continue
		}
		// The first release wrote no receipts, but listed its folders in .gitattributes.
		d, err := t.readDirectory(name, dir)
		if err == nil && slices.ContainsFunc(locked, func(skill string) bool { return d.hasReceipt(skill) || d.isListed(skill) }) {
			found = append(found, name)
		}
	}
	if len(found) > 1 {
		slices.Sort(found)
		t.warnings = append(t.warnings, diag.New(diag.Unmanaged, "%s each hold installed skills, so skillpm cannot tell which was the skills folder", diag.Abridge(found, 5)).
			WithHint("delete the old skills folder yourself"))
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

func (t *Tree) hasIndex(dir fstxn.Path) bool {
	file, _ := t.root.ReadFile(t.root.Name(dir.Join(IndexFile)))
	return isIndex(file.Data)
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
