package ops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/pkg/catalog"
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
	for _, name := range w.Manifest.Names() {
		if !w.isInstalled(name, skill.FileName) && !w.Manifest.Skills[name].Disabled {
			return nil, diag.New(diag.SkillNotFound, "%s is in %s but is not installed", name, manifest.FileName).WithHint("run `skillpm install` first")
		}
	}
	target := install.Target{Layout: w.layout(w.Manifest)}
	if dryRun {
		target.Mode = install.Inspect
	}
	plan, err := install.PlanIndex(ctx, w.FS, target)
	if err != nil {
		return nil, err
	}
	skip := append(w.Disabled(), plan.Unindexed...)
	if hasLimits(w.Manifest) {
		lock, err := w.Lock(ctx)
		if err != nil {
			return nil, err
		}
		skip = append(skip, limitedSkills(w.Manifest, lock)...)
	}
	entries, err := w.readIndexEntries(skip)
	if err == nil {
		err = setIndex(plan, entries, w.Manifest)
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

// planIndex plans the index of the skills as the plan leaves them. docs holds
// the SKILL.md of each of plan.Skills. The limited skills are left out.
func (w *Workspace) planIndex(plan *install.Plan, docs []*skill.Document, m *manifest.Manifest, limited []string, mode install.Mode) error {
	var entries []catalog.Entry
	notOwn := slices.Clone(plan.Unindexed)
	for i, s := range plan.Skills {
		if s.Outcome != install.Released {
			notOwn = append(notOwn, s.Name)
		}
		switch {
		case s.Outcome == install.Released, s.Outcome == install.Removed, m.Skills[s.Name].Disabled, slices.Contains(limited, s.Name):
		case docs[i] != nil && docs[i].Description != "":
			entries = append(entries, catalog.NewEntry(s.Name, docs[i], path.Join(m.Dir, s.Name, skill.FileName)))
		case mode == install.Inspect:
			return nil // the skill is reported as damaged, and the right index is unknown
		}
	}
	if len(plan.Own) > 0 {
		own, err := w.readIndexEntries(notOwn)
		if err != nil {
			return err
		}
		entries = append(entries, own...)
	}
	return setIndex(plan, entries, m)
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

func setIndex(plan *install.Plan, entries []catalog.Entry, m *manifest.Manifest) error {
	text, err := catalog.FormatIndex(entries, catalog.IndexOptions{Budget: m.Index.Budget})
	if over, ok := errors.AsType[*catalog.BudgetError](err); ok {
		return diag.New(diag.OverBudget, "%w", err).WithHint(`raise "index.budget" in %s to at least %d, or disable some skills`, manifest.FileName, over.Minimum)
	} else if err != nil {
		return err
	}
	return plan.SetIndex(text)
}
