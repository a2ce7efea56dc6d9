package project

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// planIndex plans the index of the skills as the plan leaves them.
func (p *Project) planIndex(plan *install.Plan, outcomes []install.Outcome, own []string, private privacy) error {
	var entries []catalog.Entry
	skipped := slices.Clone(private.unindexed)
	isOwn := toSet(own).has
	for _, o := range outcomes {
		if !isOwn(o.Name) {
			skipped = append(skipped, o.Name)
		}
		if !o.Present || p.Manifest.Skills[o.Name].Disabled {
			continue
		}
		if doc, err := o.Files.Document(); err == nil && doc.Description != "" {
			entries = append(entries, catalog.NewEntry(o.Name, doc, path.Join(p.Manifest.Dir, o.Name, skill.FileName)))
		} else if plan.Survey {
			// The skill is reported as damaged, and nothing can be said of the index.
			return nil
		}
	}
	if len(own) > 0 {
		more, err := p.readEntries(skipped)
		if err != nil {
			return err
		}
		entries = append(entries, more...)
	}
	return p.writeIndex(plan, entries)
}

// readEntries describes the skills on the disk, less those to skip.
func (p *Project) readEntries(skip []string) ([]catalog.Entry, error) {
	skills, err := catalog.Open(p.SkillsDir(), catalog.Options{Disabled: skip, Location: p.Manifest.Dir})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, problem := range skills.Problems() {
		if !problem.Recovered {
			p.warnf("%s is left out of the index: %v", problem.Skill, problem)
		}
	}
	var entries []catalog.Entry
	for _, s := range skills.Skills() {
		entries = append(entries, s.Entry)
	}
	return entries, nil
}

func (p *Project) writeIndex(plan *install.Plan, entries []catalog.Entry) error {
	text, err := catalog.FormatIndex(entries, catalog.IndexOptions{Budget: p.Manifest.Index.Budget})
	if over, ok := errors.AsType[*catalog.BudgetError](err); ok {
		return diag.New(diag.OverBudget, "%w", err).WithHint(`raise "index.budget" in %s to at least %d, or disable some skills`, manifest.FileName, over.Minimum)
	} else if err != nil {
		return err
	}
	return plan.Index(text, p.Manifest.Index.Into)
}

// RefreshIndex brings the index files up to date with the skills on the disk,
// and returns those that were not. With dryRun, it writes nothing.
func (p *Project) RefreshIndex(ctx context.Context, dryRun bool) ([]install.Edit, error) {
	if p.disk.Interrupted() {
		return nil, errInterrupted()
	}
	// An index made now would silently drop what is not installed yet.
	for _, name := range p.Manifest.Names() {
		if _, err := os.Stat(filepath.Join(p.SkillsDir(), name, skill.FileName)); err != nil && !p.Manifest.Skills[name].Disabled {
			return nil, diag.New(diag.SkillNotFound, "%s is in %s but is not installed", name, manifest.FileName).WithHint("run `skillpm install` first")
		}
	}
	plan, err := p.disk.NewPlan(install.Options{Dir: p.Manifest.Dir, Survey: dryRun})
	if err != nil {
		return nil, err
	}
	managed := p.disk.Listings()
	all, err := plan.OwnSkills() // with no skills planned, the managed ones too
	if err != nil {
		return nil, err
	}
	own := slices.DeleteFunc(all, func(name string) bool { return managed.Has(path.Join(p.Manifest.Dir, name)) })
	entries, err := p.readEntries(append(p.Disabled(), p.privacyOf(ctx, own).unindexed...))
	if err == nil {
		err = p.writeIndex(plan, entries)
	}
	if err != nil || dryRun {
		return plan.Drift, err
	}
	backup, err := plan.Commit(ctx)
	if backup != "" {
		p.warnf("what was in the index's place is now in %s", backup)
	}
	return plan.Drift, err
}

// ownFiles returns what a copy of an own skill holds.
func (p *Project) ownFiles(ctx context.Context, name string) (skill.Files, error) {
	return source.Folder{Dir: p.SkillsDir()}.Files(ctx, name, nil)
}

// suggestInto tells a new project how to put the index before its agents.
func (p *Project) suggestInto() {
	if len(p.Manifest.Index.Into) == 0 && !p.opts.Global {
		p.ui().Hintf(`to keep an index of the skills in AGENTS.md, add "index": {"into": ["AGENTS.md"]} to %s and run `+"`skillpm install`", manifest.FileName)
	}
}
