package project

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// ChangeOptions are those that every changing verb takes.
type ChangeOptions struct {
	DryRun bool
	Force  bool // move the user's work to a backup instead of refusing
	Accept bool // approve whatever needs approval
}

// A Report says what a verb did or, in a dry run, would do.
type Report struct {
	Skills  []SkillReport // every managed skill, and those that went
	Written []string      // of the manifest, the lock and patches
	Mended  []install.Edit
	Backup  string // where displaced files went
}

// A SkillReport is one skill's part of a Report.
type SkillReport struct {
	Name     string
	Status   install.Status
	Old, New *lockfile.Entry // nil before it was locked, and after
}

// A change is a verb's intent, once its versions are resolved.
type change struct {
	ChangeOptions
	resolved *pin.Result

	sweep    bool                   // the verb is about every skill, not just those whose entries change
	strict   bool                   // an edited skill is a failure, and the lock is never written
	lockOnly bool                   // nothing is installed
	added    []string               // skills that may not adopt a folder
	removed  []string               // skills that the user asked to be rid of
	released []string               // skills whose files stay
	absorbed map[string]skill.Files // edits that a new patch takes in
	imported []string               // foreign entries that leave the lock

	// prepare, if set, plans what must come before the skills.
	prepare func(*install.Plan) error
}

// resolve makes the lock's entries fit the manifest, keeping every pin it can.
func (p *Project) resolve(ctx context.Context) (*pin.Result, error) {
	if len(p.locks) == 1 && len(p.library.Stale(ctx, p.Manifest, p.locks[0])) == 0 {
		return &pin.Result{Skills: p.locks[0].Skills}, nil
	}
	return p.library.NewResolver(p.locks...).Resolve(ctx, p.Manifest)
}

// sync resolves the manifest as it now is, and applies c.
func (p *Project) sync(ctx context.Context, c change) (report *Report, err error) {
	if c.resolved, err = p.resolve(ctx); err != nil {
		return nil, err
	}
	return p.apply(ctx, c)
}

// apply is the one way that the disk changes.
func (p *Project) apply(ctx context.Context, c change) (*Report, error) {
	plan, report, err := p.plan(ctx, c)
	if err != nil {
		return nil, err
	}
	return p.commit(ctx, c, plan, report)
}

func (p *Project) commit(ctx context.Context, c change, plan *install.Plan, report *Report) (_ *Report, err error) {
	for _, note := range plan.Notes {
		p.warnf("%s", note)
	}
	for _, name := range slices.Sorted(maps.Keys(c.resolved.Built)) {
		for _, warning := range c.resolved.Built[name].Warnings {
			p.warnf("%s: %s", name, warning)
		}
	}
	if err := p.review(ctx, c.resolved); err != nil {
		return nil, err
	}
	p.showReview(c.resolved)
	if err := p.gate(ctx, c); err != nil {
		return nil, err
	}
	if !c.DryRun {
		report.Backup, err = plan.Commit(ctx)
	}
	return report, err
}

// plan works out c without writing anything.
func (p *Project) plan(ctx context.Context, c change) (*install.Plan, *Report, error) {
	if p.disk.Interrupted() {
		return nil, nil, errInterrupted()
	}
	plan, err := p.disk.NewPlan(install.Options{Dir: p.Manifest.Dir, Vendor: p.Manifest.Vendor, Load: p.library.Load, Force: c.Force, Sweep: c.sweep})
	if err == nil && c.prepare != nil {
		err = c.prepare(plan)
	}
	if err != nil {
		return nil, nil, err
	}
	specs := p.specs(c)
	var outcomes []install.Outcome
	if c.lockOnly {
		err = plan.Remember(ctx, specs)
	} else if outcomes, err = p.planFiles(ctx, plan, specs); err == nil {
		err = p.judge(ctx, c, outcomes, plan)
	}
	report := p.report(c, specs, outcomes)
	if report.Mended = plan.Drift; err == nil && !c.strict {
		report.Written, err = p.planRecords(plan, c)
	}
	return plan, report, err
}

func errInterrupted() error {
	return fail.New(fail.Interrupted, "an earlier command was interrupted, and the project is half changed").
		WithHint("run `skillpm install` to finish or undo it")
}

func (p *Project) specs(c change) []install.Spec {
	names := slices.Concat(slices.Collect(maps.Keys(c.resolved.Skills)), c.removed)
	for _, lock := range p.locks {
		names = append(names, lock.Names()...)
	}
	var specs []install.Spec
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		spec := install.Spec{Name: name, Before: p.before(name), Keep: p.Manifest.Skills[name].Keep, Release: slices.Contains(c.released, name)}
		spec.Absorbed = c.absorbed[name]
		if e, ok := c.resolved.Skills[name]; ok {
			spec.Entry = &e
		}
		moves := spec.Entry == nil || len(spec.Before) == 0 || slices.ContainsFunc(spec.Before, func(e lockfile.Entry) bool { return e.Hash != spec.Entry.Hash })
		named := slices.Contains(c.added, name)
		spec.Targeted, spec.Reset, spec.NoAdopt = c.sweep || moves || named, c.sweep || named, len(c.added) > 0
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
	err = plan.Links(ctx, install.Exposure{
		Targets:  p.targets(),
		Disabled: func(name string) bool { return p.Manifest.Skills[name].Disabled },
		Own:      own,
		OwnFiles: func(name string) (skill.Files, error) { return p.ownFiles(ctx, name) },
	})
	if err != nil {
		return nil, err
	}
	if err := p.planIndex(plan, outcomes, own); err != nil {
		return nil, err
	}
	return outcomes, plan.GitFiles()
}

func (p *Project) targets() []install.Target {
	var targets []install.Target
	for _, agent := range p.Manifest.Agents {
		t, _ := agent.Target()
		targets = append(targets, install.Target{Folder: path.Join(p.home, t.Folder), Copy: t.NeedsCopy || p.Manifest.Link == manifest.Copy})
	}
	return targets
}

func (p *Project) report(c change, specs []install.Spec, outcomes []install.Outcome) *Report {
	if c.lockOnly {
		for _, spec := range specs {
			outcomes = append(outcomes, install.Outcome{Name: spec.Name, Status: install.Unchanged})
		}
	}
	report := &Report{}
	for _, o := range outcomes {
		s := SkillReport{Name: o.Name, Status: o.Status}
		if before := p.before(o.Name); len(before) > 0 {
			s.Old = &before[0]
		}
		if e, ok := c.resolved.Skills[o.Name]; ok && o.Status != install.Removed && o.Status != install.Released {
			s.New = &e
		}
		report.Skills = append(report.Skills, s)
	}
	return report
}
