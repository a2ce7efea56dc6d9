package project

import (
	"context"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/lockfile"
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
	Skills    []SkillReport // every managed skill, and those that went
	Written   []string      // of the manifest, the lock and patches
	Mended    []install.Edit
	Displaced []string // what goes to a backup
	Backup    string   // where that went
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
func (p *Project) sync(ctx context.Context, c change) (*Report, error) {
	resolved, err := p.resolve(ctx)
	if err != nil {
		return nil, err
	}
	c.resolved = resolved
	return p.apply(ctx, c)
}

// apply plans c, asks what must be asked, and commits.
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
	report.Displaced = plan.Displaced()
	if c.DryRun {
		return report, nil
	}
	if report.Backup, err = plan.Commit(ctx); err == nil {
		p.warnOfTracked(ctx, report)
	}
	return report, err
}

func (p *Project) report(c change, outcomes []install.Outcome) *Report {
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
