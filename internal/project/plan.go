package project

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// plan works out c without writing anything.
func (p *Project) plan(ctx context.Context, c change) (*install.Plan, *Report, error) {
	if p.disk.Interrupted() {
		return nil, nil, errInterrupted()
	}
	plan, err := p.newPlan(install.Options{Load: p.library.Load, Force: c.Force, Sweep: c.sweep, DryRun: c.DryRun})
	if err == nil && c.prepare != nil {
		err = c.prepare(plan)
	}
	if err != nil {
		return nil, nil, err
	}
	outcomes, err := p.planSkills(ctx, plan, c)
	if err != nil {
		return nil, nil, err
	}
	report := p.report(c, outcomes)
	report.Mended = slices.DeleteFunc(slices.Clone(plan.Drift), toSet(plan.EditedCopies).has)
	if !c.strict {
		report.Written, err = p.planRecords(plan, c)
	}
	return plan, report, err
}

// newPlan fills in the options that the manifest sets.
func (p *Project) newPlan(opts install.Options) (*install.Plan, error) {
	opts.Dir, opts.Vendor, opts.AgentFolders = p.Manifest.Dir, p.Manifest.Vendor, p.agentFolders()
	return p.disk.NewPlan(opts)
}

func (p *Project) agentFolders() []string {
	var folders []string
	for _, t := range p.targets() {
		folders = append(folders, t.Folder)
	}
	return distinct(folders)
}

func (p *Project) planSkills(ctx context.Context, plan *install.Plan, c change) ([]install.Outcome, error) {
	specs := p.specs(c)
	if c.lockOnly {
		var outcomes []install.Outcome
		for _, spec := range specs {
			outcomes = append(outcomes, install.Outcome{Name: spec.Name, Status: install.Unchanged})
		}
		return outcomes, plan.Remember(ctx, specs)
	}
	outcomes, err := p.planFiles(ctx, plan, specs)
	if err != nil {
		return nil, err
	}
	return outcomes, p.judge(ctx, c, outcomes, plan)
}

func errInterrupted() error {
	return diag.New(diag.Interrupted, "an earlier command was interrupted, and the project is half changed").
		WithHint("run `skillpm install` to finish or undo it")
}

func (p *Project) specs(c change) []install.Spec {
	names := slices.Concat(slices.Collect(maps.Keys(c.resolved.Skills)), c.removed)
	for _, lock := range p.locks {
		names = append(names, lock.Names()...)
	}
	added, released := toSet(c.added), toSet(c.released)
	var specs []install.Spec
	for _, name := range distinct(names) {
		spec := install.Spec{
			Name: name, Before: p.before(name), Keep: p.Manifest.Skills[name].Keep, Absorbed: c.absorbed[name],
			Release: released.has(name), Reset: c.sweep || added.has(name), NoAdopt: len(added) > 0,
		}
		spec.Disputed = len(p.locks) > 1 && len(spec.Before) == 1
		if e, ok := c.resolved.Skills[name]; ok {
			spec.Entry = &e
		}
		moves := spec.Entry == nil || len(spec.Before) == 0 || slices.ContainsFunc(spec.Before, func(e lockfile.Entry) bool { return e.Hash != spec.Entry.Hash })
		spec.Targeted = spec.Reset || moves
		specs = append(specs, spec)
	}
	return specs
}

// before returns the entries that the lock has for name: none, one, or one
// from each side of a merge conflict.
func (p *Project) before(name string) []lockfile.Entry {
	var entries []lockfile.Entry
	for _, lock := range p.locks {
		if e, ok := lock.Skills[name]; ok {
			entries = append(entries, e)
		}
	}
	return entries
}

// planFiles plans the skills, and all that follows from them.
func (p *Project) planFiles(ctx context.Context, plan *install.Plan, specs []install.Spec) ([]install.Outcome, error) {
	outcomes, err := plan.Skills(ctx, specs)
	if err != nil {
		return nil, err
	}
	own, err := plan.OwnSkills()
	if err != nil {
		return nil, err
	}
	return outcomes, p.planExposure(ctx, plan, outcomes, own)
}

// planExposure plans the links, the index and git's files.
func (p *Project) planExposure(ctx context.Context, plan *install.Plan, outcomes []install.Outcome, own []string) error {
	// What is only now released may be ignored by the block that this plan rewrites.
	planned := set[string]{}
	for _, o := range outcomes {
		planned[o.Name] = struct{}{}
	}
	private := p.privacyOf(ctx, slices.DeleteFunc(slices.Clone(own), planned.has))
	if !plan.Survey {
		p.warnOfWithheld(private)
	}
	err := plan.Links(ctx, install.Exposure{
		Targets:  p.targets(),
		Disabled: func(name string) bool { return p.Manifest.Skills[name].Disabled },
		Own:      own,
		Private:  func(name string) bool { return slices.Contains(private.skills, name) },
		Withheld: private.isWithheld,
		OwnFiles: func(name string) (skill.Files, error) { return p.ownFiles(ctx, name) },
	})
	if err != nil {
		return err
	}
	if err := p.planIndex(plan, outcomes, own, private); err != nil {
		return err
	}
	return plan.GitFiles()
}

func (p *Project) targets() []install.Target {
	var targets []install.Target
	for _, agent := range p.Manifest.Agents {
		t, _ := agent.Target()
		targets = append(targets, install.Target{Folder: path.Join(p.home, t.Folder), Copy: t.NeedsCopy || p.Manifest.Link == manifest.Copy})
	}
	return targets
}
