package ops

import (
	"slices"

	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/policy"
	"github.com/skillpm/skillpm/internal/sets"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Result says what a command did or, in a dry run, would do. A command that
// fails may still return one, for its Skipped and its Approvals.
type Result struct {
	Applied bool // the change was made, or would be

	Skills    []SkillResult // every managed skill, and those that stop being managed
	Presets   []PresetChange
	Skipped   []Skipped
	Approvals []policy.Approval

	Written   []string         // those of the manifest, the lock and the patches that change
	Fixed     []install.Change // links, copies and generated files that were out of date
	Restored  []string         // deleted files that were brought back
	Displaced []string         // what goes to a backup
	Backup    string           // the backup's folder
}

// A SkillResult is one skill's part of a Result.
type SkillResult struct {
	Name    string
	Outcome install.Outcome
	// Bystander is set if the command neither changed the skill nor was about it.
	Bystander  bool
	Old, New   *lockfile.Entry    // nil before the skill was locked, and after
	Deprecated *skill.Deprecation // set only if New was just made
}

// Skipped is a skill that a command went on without.
type Skipped struct {
	Name string
	Err  error
}

// describe fills in what the change does.
func (w *Workspace) describe(c *change, req *request, result *Result) {
	result.Applied, result.Written, result.Displaced = true, c.written, c.plan.Backups()
	result.Presets = w.presetChanges()
	isEditedCopy := sets.Of(c.plan.EditedCopies)
	result.Fixed = slices.DeleteFunc(slices.Clone(c.plan.Drift), isEditedCopy.Has)
	if c.plan.Receipts != "" {
		result.Fixed = append(result.Fixed, install.Change{Kind: install.Stale, Path: c.plan.Receipts})
	}
	statuses := c.plan.Skills
	if req.mode == modeLockOnly {
		for _, name := range w.skillNames(req, c.resolution) {
			statuses = append(statuses, install.SkillStatus{Name: name, Outcome: install.Unchanged})
		}
	}
	for _, s := range statuses {
		r := SkillResult{Name: s.Name, Outcome: s.Outcome}
		if previous := w.lock.Entries(s.Name); len(previous) > 0 {
			r.Old = &previous[0]
		}
		if e, ok := c.Skills[s.Name]; ok {
			r.New = &e
		}
		if built := c.Built[s.Name]; built != nil {
			r.Deprecated = built.Deprecated
		}
		if r.Outcome == install.Unchanged && (r.Old == nil || r.New == nil || !r.Old.Equal(*r.New)) {
			r.Outcome = install.Relocked
		}
		_, isEdited := req.edits[s.Name]
		r.Bystander = (r.Outcome == install.Unchanged || r.Outcome == install.LeftAlone) && !isEdited && !req.mode.coversAll() && req.intents[s.Name] == install.Incidental
		result.Skills, result.Restored = append(result.Skills, r), append(result.Restored, s.Restored...)
	}
}
