package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/guide"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// WriteIndex brings the index files up to date with the skills on disk, and
// returns those that were not. With dryRun, it writes nothing.
func WriteIndex(ctx context.Context, w *Workspace, dryRun bool) ([]install.Change, error) {
	if w.FS.Interrupted() {
		return nil, errInterrupted()
	}
	// An index made now would silently lack what is not installed yet.
	if missing := w.Manifest.Inheritance.Missing; len(missing) > 0 {
		return nil, diag.New(diag.StaleLock, "%s lacks the preset %s", lockfile.FileName, missing[0]).WithHint("run `skillpm install` first")
	}
	for _, name := range w.Manifest.Names() {
		if !w.isInstalled(name, skill.FileName) && !w.Manifest.Skills[name].Disabled {
			return nil, diag.New(diag.SkillNotFound, "%s is in %s but is not installed", name, manifest.FileName).WithHint("run `skillpm install` first")
		}
	}
	// The lock is needed only to follow dependencies.
	lock := &lockfile.Lock{}
	var err error
	if hasLimits(w.Manifest) || w.Manifest.HasOnDemand() {
		if lock, err = w.Lock(ctx); err != nil {
			return nil, err
		}
	}
	all := audiences(w.Manifest, lock)
	target := install.Target{Layout: w.layout(w.Manifest), OnDemand: withReach(all, onDemand)}
	if dryRun {
		target.Mode = install.Inspect
	}
	plan, err := install.PlanIndex(ctx, w.FS, target)
	if err != nil {
		return nil, err
	}
	entries, err := w.readIndexEntries(append(w.Disabled(), plan.Unindexed...))
	if err == nil {
		err = w.setIndex(plan, entries, w.Manifest, all)
	}
	if err != nil || dryRun {
		return plan.Drift, err
	}
	backup, err := plan.Commit(ctx)
	if backup != "" {
		w.ui.Warn(fmt.Errorf("what was in the index's place is now in %s", backup))
	}
	return plan.Drift, err
}

// planIndex sets plan.entries, and plans the index of the skills as the plan leaves them.
func (w *Workspace) planIndex(plan *projectPlan, m *manifest.Manifest, all map[string]audience, mode install.Mode) error {
	notOwn := slices.Clone(plan.Unindexed)
	for i, s := range plan.Skills {
		if s.Outcome != install.Released {
			notOwn = append(notOwn, s.Name)
		}
		switch doc := plan.read[i].doc; {
		case s.Outcome == install.Released, s.Outcome == install.Removed, all[s.Name].reach == disabled:
		case doc != nil && doc.Description != "":
			plan.entries = append(plan.entries, catalog.NewEntry(s.Name, doc, path.Join(m.Dir, s.Name, skill.FileName)))
		case mode == install.Inspect && (all[s.Name].isIndexed() || all[s.Name].reach == onDemand):
			return nil // the skill is reported as damaged, and the right index is unknown
		}
	}
	for name, files := range plan.Incoming {
		if doc, err := files.Document(); err == nil && doc.Description != "" && !slices.Contains(plan.Unindexed, name) {
			plan.entries = append(plan.entries, catalog.NewEntry(name, doc, path.Join(m.Dir, name, skill.FileName)))
		}
		notOwn = append(notOwn, name)
	}
	if len(plan.Own) > 0 {
		own, err := w.readIndexEntries(notOwn)
		if err != nil {
			return err
		}
		plan.entries = append(plan.entries, own...)
	}
	return w.setIndex(plan.Plan, plan.entries, m, all)
}

// readIndexEntries describes the skills on disk, apart from those to skip.
func (w *Workspace) readIndexEntries(skip []string) ([]catalog.Entry, error) {
	skills, err := catalog.Open(w.SkillsDir(), catalog.Options{Disabled: skip, Location: w.Manifest.Dir})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, problem := range skills.Problems() {
		if !problem.Recovered {
			w.ui.Warn(diag.New(diag.InvalidSkill, "%s is left out of the index: %v", problem.Skill, problem).For(problem.Skill))
		}
	}
	var entries []catalog.Entry
	for _, s := range skills.Skills() {
		entries = append(entries, s.Entry)
	}
	return entries, nil
}

// setIndex plans the index, and the list of the skills that load on demand. It
// does so even if it returns an error with the code OverBudget.
func (w *Workspace) setIndex(plan *install.Plan, entries []catalog.Entry, m *manifest.Manifest, all map[string]audience) error {
	var listed []catalog.Entry
	for _, e := range entries {
		if a := all[e.Name]; a.reach == onDemand {
			if e.Location = path.Join(w.guide(m).Dir, e.Name, skill.FileName); a.limited {
				e.Description = "Only for " + joinAgents(a.agents) + ". " + e.Description
			}
			listed = append(listed, e)
		}
	}
	list, err := catalog.FormatIndex(listed, catalog.IndexOptions{})
	if err != nil {
		return err
	}
	index, err := w.formatIndex(entries, m, all)
	return cmp.Or(plan.SetList(list), plan.SetIndex(index), err)
}

// formatIndex returns the text of the index files. If no index meets the budget,
// it returns the smallest, and an error with the code OverBudget.
func (w *Workspace) formatIndex(entries []catalog.Entry, m *manifest.Manifest, all map[string]audience) (string, error) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e catalog.Entry) bool { return !all[e.Name].isIndexed() })
	opts := catalog.IndexOptions{Budget: m.Index.Budget, OnDemand: withReach(all, onDemand), OnDemandList: path.Join(m.Dir, guide.ListFile)}
	index, err := catalog.FormatIndex(entries, opts)
	over, ok := errors.AsType[*catalog.BudgetError](err)
	if !ok {
		return index, err
	}
	opts.Budget = over.Minimum
	if index, err = catalog.FormatIndex(entries, opts); err != nil {
		return "", err
	}
	return index, diag.New(diag.OverBudget, "%w", over).WithHint(`raise "index.budget" in %s to at least %d`, manifest.FileName, over.Minimum)
}
