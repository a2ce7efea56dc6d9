package install

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
)

func orForce(what string) string { return "or pass --force to move " + what + " to " + fstxn.BackupDir }

// refusal returns the reason that no plan can be made, or nil.
func (t *Tree) refusal() error {
	var edited []*folder
	for _, d := range append([]*directory{t.skills}, t.others...) {
		for _, f := range d.folders {
			if d != t.skills && (f.isServedByUser() || f.isWanted() && f.want == nil) {
				continue
			}
			if f.role == linked && f.holds == stranger && !t.Force {
				return diag.About(f.skill, diag.New(diag.Occupied, "the link to %s cannot go to %s: something that is not skillpm's is there",
					t.show(path.Join(t.Dir, f.skill)), t.show(f.name())).WithHint("take it over with `skillpm import`, move it away, %s", orForce("it")))
			}
			if err := f.errUnwritable(); err != nil {
				return err
			}
			switch a := f.decide(); {
			case f.loadErr != nil && (f.want == nil || f.writes()):
				return f.loadErr
			case a == refuseOccupied:
				return t.errOccupied(f)
			case a == refuseEdited:
				edited = append(edited, f)
			}
		}
	}
	if len(edited) > 0 {
		return t.errEdited(edited)
	}
	return nil
}

// obstacle returns the name of what occupies the folder's place.
func (f *folder) obstacle() string { return path.Join(f.dir.name, cmp.Or(f.caseTwin, f.skill)) }

func (t *Tree) errOccupied(f *folder) *diag.Error {
	err := diag.New(diag.Occupied, "the skill %s cannot go to %s: %s is there already, and is not skillpm's", f.skill, t.show(f.name()), t.show(f.obstacle()))
	err.Skills = []string{f.skill}
	if f.role == installed {
		err.WithDetails("wanted from " + string(f.Entry.Source))
	}
	switch {
	case f.caseTwin != "":
		return err.WithHint("rename one of them")
	case f.role != installed:
		return err.WithHint("move it away, %s", orForce("it"))
	case f.Entry.Requested == nil:
		return err.WithHint("another skill requires it by that name, so rename yours, %s", orForce("it"))
	}
	return err.WithHint("install the skill under another name with `skillpm add --as NAME`, %s", orForce("what is there"))
}

func (t *Tree) errEdited(folders []*folder) error {
	var names, details []string
	for _, f := range folders {
		names = append(names, f.skill)
		details = append(details, Lines(t.shownAll(f, f.edits()))...)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	verb := "has"
	if len(names) > 1 {
		verb = "have"
	}
	err := diag.New(diag.LocalEdits, "%s %s local edits that would be lost", strings.Join(names, ", "), verb).WithDetails(details...)
	f := folders[0]
	name := diag.Quote(f.skill)
	switch {
	case f.exposesFiles():
		return err.WithHint("%s, %s", exposedHint, orForce("them"))
	case f.dir.path == t.formerDir:
		return err.WithHint("move the folder to %s, %s", t.show(t.Dir), orForce("it"))
	case f.dir != t.skills:
		return err.WithHint("that is a copy: move the edits to %s, %s", t.show(path.Join(t.Dir, f.skill)), orForce("them"))
	case !f.isWanted() && len(f.Previous) > 0 && f.Previous[0].Requested == nil:
		return err.WithHint("nothing will require %s any more; see the edits with `skillpm diff %s`, keep the skill with `skillpm add %s`, %s",
			f.skill, name, diag.Quote(f.Previous[0].AsSource().String()), orForce("it"))
	case !f.isWanted():
		return err.WithHint("see them with `skillpm diff %s`, keep it as your own skill with `skillpm remove %[1]s --keep`, %s", name, orForce("them"))
	}
	return err.WithHint("see them with `skillpm diff %s`, keep them with `skillpm patch %[1]s`, %s", name, orForce("them"))
}

const exposedHint = "the new version's .gitignore no longer covers the exposed files; ignore them in your own .gitignore and list them under \"keep\" in skills.json"

func (f *folder) exposesFiles() bool {
	return slices.ContainsFunc(f.changes, func(c Change) bool { return c.Kind == Exposed })
}

// EditedCopyHint says what to do about [Plan.EditedCopies].
const EditedCopyHint = "make the edits in the skill itself, then move the copy's to " + fstxn.BackupDir + " with `skillpm install --force`"

// editsHint says what the user can do about work that a plan leaves in f.
func (t *Tree) editsHint(f *folder) string {
	const orReset = "or move them to " + fstxn.BackupDir + " with `skillpm install --force`"
	name := diag.Quote(f.skill)
	// The skill's own .gitignore marks such a file as private, so the hint must not be to share it.
	if i := slices.IndexFunc(f.changes, func(c Change) bool { return f.ignored[c.Path] == tracked }); i >= 0 {
		return fmt.Sprintf("the skill's .gitignore lists %s, but git tracks it; run `git rm --cached %s`",
			f.changes[i].Path, diag.Quote(t.show(path.Join(f.name(), f.changes[i].Path))))
	}
	switch {
	case f.exposesFiles():
		return exposedHint + ", " + orReset
	case f.dir != t.skills:
		return EditedCopyHint
	case !f.isWanted():
		return fmt.Sprintf("it has left the lock: keep it as your own skill with `skillpm remove %s --keep`, %s", name, orReset)
	case len(f.edits()) == 0:
		return fmt.Sprintf("share added files that hold no secrets with `skillpm patch %s FILE...`, allow them with \"keep\" in its entry in skills.json, %s", name, orReset)
	}
	return fmt.Sprintf("see the edits with `skillpm diff %s`, keep them with `skillpm patch %[1]s`, %s", name, orReset)
}
