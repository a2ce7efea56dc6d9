package install

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
)

const orForce = "or pass --force to move %s to " + StateDir + "/backup"

// refusal explains the obstacles, or returns nil.
func (p *Plan) refusal(jobs []*folderJob) error {
	if p.Survey {
		return nil
	}
	var withEdits []*folderJob
	for _, j := range jobs {
		if j.obstacle == occupied {
			return p.errOccupied(j)
		}
		if j.obstacle == edited {
			withEdits = append(withEdits, j)
		}
	}
	if len(withEdits) == 0 {
		return nil
	}
	return p.errEdited(withEdits)
}

func (p *Plan) errOccupied(j *folderJob) *diag.Error {
	err := diag.New(diag.Occupied, "the skill %s cannot go to %s: %s is there already, and is not skillpm's",
		j.Name, p.disk.Show(j.name), p.disk.Show(cmp.Or(j.namesake, j.name)))
	err.Skills = []string{j.Name}
	if j.isCopy {
		return err.WithHint("move it away, "+orForce, "it")
	}
	err.WithDetails("wanted from " + string(j.Entry.Source))
	if j.namesake != "" {
		return err.WithHint("rename one of them")
	}
	if j.Entry.Requested == nil {
		return err.WithHint("another skill requires it by that name, so rename yours, "+orForce, "it")
	}
	return err.WithHint("install the skill under another name with `skillpm add --as NAME`, "+orForce, "what is there")
}

func (p *Plan) errEdited(jobs []*folderJob) error {
	var names, details []string
	for _, j := range jobs {
		names = append(names, j.Name)
		for _, e := range j.report(p.disk, j.diffs, nil) {
			if e.Kind.isUsers() {
				details = append(details, e.String())
			}
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	verb := "has"
	if len(names) > 1 {
		verb = "have"
	}
	err := diag.New(diag.LocalEdits, "%s %s local edits that would be lost", strings.Join(names, ", "), verb).WithDetails(details...)
	first := jobs[0]
	name := diag.Quote(first.Name)
	switch {
	case first.isCopy:
		return err.WithHint("that is a copy: move the edits to %s, "+orForce, p.disk.Show(path.Join(p.Dir, first.Name)), "them")
	case path.Dir(first.place) != p.dir:
		return err.WithHint("move the folder to %s, "+orForce, p.disk.Show(p.Dir), "it")
	case !first.isWanted() && len(first.Before) > 0 && first.Before[0].Requested == nil:
		return err.WithHint("nothing will require %s any more; see them with `skillpm diff %s`, keep the skill with `skillpm add %s`, "+orForce,
			first.Name, name, diag.Quote(first.Before[0].AsSource().String()), "them")
	case !first.isWanted():
		return err.WithHint("see them with `skillpm diff %s`, keep it as your own skill with `skillpm remove %s --keep`, "+orForce, name, name, "them")
	}
	return err.WithHint("see them with `skillpm diff %s`, keep them with `skillpm patch %s`, "+orForce, name, name, "them")
}
