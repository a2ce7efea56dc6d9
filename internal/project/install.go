package project

import (
	"context"
	"errors"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Install makes the disk match the manifest, keeping every pin that still fits.
func (p *Project) Install(ctx context.Context, opts ChangeOptions) (*Report, error) {
	return p.repairAndSync(ctx, change{ChangeOptions: opts, sweep: true})
}

// WriteLock makes the lock match the manifest, and installs nothing.
func (p *Project) WriteLock(ctx context.Context, opts ChangeOptions) (*Report, error) {
	report, err := p.repairAndSync(ctx, change{ChangeOptions: opts, lockOnly: true})
	outdates := func(s SkillReport) bool { return s.Old != nil && (s.New == nil || s.New.Hash != s.Old.Hash) }
	if err == nil && !opts.DryRun && p.Manifest.Vendor && slices.ContainsFunc(report.Skills, outdates) {
		p.ui().Hintf("run `skillpm install` before you commit, so that the skills' files move with the lock")
	}
	return report, err
}

func (p *Project) repairAndSync(ctx context.Context, c change) (*Report, error) {
	lock, err := p.begin(mayRepair)
	if err != nil {
		return nil, err
	}
	p.reportForeign(lock)
	report, err := p.sync(ctx, c)
	if edited, ok := errors.AsType[*diag.Error](err); ok && edited.Code == diag.LocalEdits && len(p.locks) > 1 {
		edited.Hint = "if the merge left these, `skillpm install --force` backs them up and restores them; `skillpm lock` repairs only the lock"
	}
	if err == nil && len(p.locks) > 1 && !c.DryRun {
		p.ui().Notef("Repaired the merge conflict in %s from both sides.", lockfile.FileName)
	}
	return report, err
}

// InstallLocked makes the disk match the lock, which must be current.
func (p *Project) InstallLocked(ctx context.Context, opts ChangeOptions) (*Report, error) {
	lock, _, err := p.currentLock(ctx)
	if err != nil {
		return nil, err
	}
	p.reportForeign(lock)
	return p.apply(ctx, change{ChangeOptions: opts, resolved: &pin.Result{Skills: lock.Skills}, sweep: true, strict: true})
}

// CheckLock fails if the lock is stale, and returns the reasons.
func (p *Project) CheckLock(ctx context.Context) ([]lockfile.Reason, error) {
	lock, reasons, err := p.currentLock(ctx)
	if lock != nil {
		p.reportForeign(lock)
	}
	return reasons, err
}

// Init starts a manifest, or adds agents to the one that is there.
func (p *Project) Init(ctx context.Context, agents []manifest.Agent, opts ChangeOptions) (*Report, error) {
	lock, err := p.begin(mayCreate)
	if err != nil {
		return nil, err
	}
	p.addAgents(agents)
	report, err := p.sync(ctx, change{ChangeOptions: opts})
	if err == nil {
		p.reportForeign(lock)
		p.reportStrays()
		p.suggestInto()
	}
	return report, err
}

// addAgents makes the given agents targets: the only ones, in a new project.
func (p *Project) addAgents(agents []manifest.Agent) {
	var all []manifest.Agent
	if p.HasManifest() || len(agents) == 0 {
		all = slices.Clone(p.Manifest.Agents)
	}
	for _, agent := range agents {
		if !slices.Contains(all, agent) {
			all = append(all, agent)
		}
	}
	p.Manifest.SetAgents(all)
}

// Refresh brings the links and the index up to date after an own skill was
// added, without changing the lock. It does nothing if the lock is stale.
func (p *Project) Refresh(ctx context.Context) (*Report, error) {
	lock, _, err := p.currentLock(ctx)
	if err != nil {
		p.ui().Hintf("run `skillpm install` to link it for agents and add it to the index")
		return &Report{}, nil //nolint:nilerr // the hint is the way on
	}
	return p.apply(ctx, change{resolved: &pin.Result{Skills: lock.Skills}})
}
