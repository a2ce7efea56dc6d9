package ops

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/policy"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

func (w *Workspace) layout(m *manifest.Manifest) install.Layout {
	return install.Layout{Dir: m.Dir, Agents: w.linkedAgents(m), Into: m.Index.Into, Vendor: m.Vendor, Personal: w.Personal}
}

// skillNames lists the skills that a request involves, before or after it.
func (w *Workspace) skillNames(req *request, next *resolution) []string {
	names := slices.AppendSeq(next.Lock().Names(), maps.Keys(req.intents))
	for _, side := range w.lock.Sides {
		names = slices.AppendSeq(names, maps.Keys(side.Skills))
	}
	return distinct(names)
}

// target describes the project as a request leaves it.
func (w *Workspace) target(req *request, next *resolution) install.Target {
	t := install.Target{Layout: w.layout(next.manifest), Skills: map[string]install.Wanted{}, Force: req.Force}
	if req.DryRun {
		t.Mode = install.DryRun
	}
	if req.mode.installsAll() {
		t.Default = install.Sync
	}
	audiences := audiences(next.manifest, next.Lock())
	t.OnDemand, t.Guide = withReach(audiences, onDemand), w.guide(next.manifest)
	for _, name := range w.skillNames(req, next) {
		want := next.manifest.Skills[name]
		s := install.Wanted{Previous: w.lock.Entries(name), Intent: cmp.Or(req.intents[name], t.Default), Keep: want.Keep, Hidden: audiences[name].reach != resident, Saved: req.saved[name]}
		s.Unvendored, s.Folders = want.Unvendored, w.agentFolders(audiences[name].agents)
		e, isLocked := next.Skills[name]
		switch {
		case isLocked:
			if s.Entry = &e; req.mode == modeAdd && len(s.Previous) == 0 {
				s.Intent = install.Add
			}
		case len(s.Previous) < len(w.lock.Sides):
			// One side of a merge dropped this skill, perhaps with `remove --keep`.
			// Only a receipt can show that its folder is still skillpm's.
			s.Previous = nil
		}
		t.Skills[name] = s
	}
	t.Takeover, t.Dev = req.imported.Takeover, w.devTarget(req, next.manifest)
	return t
}

// lockedTarget describes the project as its lock has it, for a report.
func (w *Workspace) lockedTarget() install.Target {
	t := w.target(&request{}, &resolution{Result: &resolve.Result{Skills: w.lock.Skills}, manifest: w.Manifest})
	t.Mode = install.Inspect
	return t
}

// skillsStatus compares the folders of the named skills with the lock. It uses
// no network. A name that the lock lacks is compared with its receipt.
func (w *Workspace) skillsStatus(ctx context.Context, names []string) (*install.Tree, error) {
	t := w.lockedTarget()
	all := t.Skills
	t.Skills = map[string]install.Wanted{}
	for _, name := range names {
		if skill.CheckFolderName(name) == nil {
			t.Skills[name] = all[name]
		}
	}
	return install.SkillsStatus(ctx, w.FS, t, content{w.fetcher})
}

// A projectPlan is a plan, with what was read to make its index.
type projectPlan struct {
	*install.Plan
	read    []reading       // of each of Skills
	entries []catalog.Entry // the enabled skills, managed and own
}

// A scrutiny says how a plan finds out that a skill is intact.
type scrutiny int

const (
	everyByte  scrutiny = iota
	byMetadata          // see statCache
)

// plan reads the disk and plans everything but the records. If the error has
// the code OverBudget, the plan is whole, and has the smallest index.
func (w *Workspace) plan(ctx context.Context, target install.Target, m *manifest.Manifest, lock *lockfile.Lock, how scrutiny) (p projectPlan, _ error) {
	known := func() statCache { return nil }
	if how == byMetadata {
		known = sync.OnceValue(w.loadStatCache)
		target.WasIntact = func(f install.Fingerprint) bool { return known().has(f) }
	}
	tree, err := install.Status(ctx, w.FS, target, content{w.fetcher})
	if err != nil {
		return p, err
	}
	if p.Plan, err = tree.Plan(); err != nil {
		return p, err
	}
	p.read = make([]reading, len(p.Skills))
	parallel.For(ctx, len(p.read), func(i int) { p.read[i] = known().read(p.Skills[i]) })
	if target.Mode != install.DryRun {
		w.saveStatCache(ctx, known(), tree.Intact(), p)
	}
	err = w.planIndex(&p, m, audiences(m, lock), target.Mode)
	return p, cmp.Or(ctx.Err(), err)
}

// checkClaims checks each verified skill against its lock entry. It skips the
// entries that were just made from those very files. The caller checks ctx.
func checkClaims(ctx context.Context, next *resolve.Result, plan projectPlan) diag.Errors {
	skills := plan.Skills
	failures := make(diag.Errors, len(skills))
	parallel.For(ctx, len(skills), func(i int) {
		if s := skills[i]; s.Verified && next.Built[s.Name] == nil {
			capabilities, err := plan.read[i].capabilities()
			if err == nil {
				err = policy.CheckClaims(lockfile.Pin{Name: s.Name, Entry: next.Skills[s.Name]}, capabilities, plan.read[i].doc)
			}
			if err != nil {
				failures[i] = diag.About(s.Name, err)
			}
		}
	})
	return slices.DeleteFunc(failures, func(err *diag.Error) bool { return err == nil })
}
