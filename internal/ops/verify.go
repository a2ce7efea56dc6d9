package ops

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/resolve"
)

// Verified is what Verify found wrong with one skill, which may be nothing.
type Verified struct {
	Name     string   `json:"name"`
	Problems []string `json:"problems"`
}

// Verify fails unless the manifest, the lock, the files, their modes, the links
// and the index agree. With remote, each source must also confirm its entries.
func Verify(ctx context.Context, w *Workspace, remote bool) ([]Verified, error) {
	if w.FS.Interrupted() {
		return nil, errInterrupted()
	}
	reasons, err := CheckLock(ctx, w)
	if err != nil && len(reasons) == 0 {
		return nil, err
	}
	plan, err := w.inspect(ctx)
	if err != nil {
		return nil, err
	}
	for _, warning := range plan.warnings {
		w.ui.Warn(warning)
	}

	p := problems{err: diag.New(diag.CheckFailed, "the project does not match its lock"), bySkill: map[string][]string{}}
	for _, name := range w.lock.Names() {
		p.bySkill[name] = []string{}
	}
	for _, r := range reasons {
		p.add(r.Name, "run `skillpm install` to bring the lock up to date", r.String())
	}
	const restore = "run `skillpm install` to restore what is missing or out of date"
	for _, s := range plan.Skills {
		p.add(s.Name, cmp.Or(s.Hint, restore), install.Lines(s.Found)...)
	}
	failures := slices.Concat(plan.failures, w.violations(w.lock.Lock))
	if remote {
		failures = append(failures, w.verifyPresets(ctx, w.Manifest.Inheritance.Remote)...)
		faults := resolve.New(w.fetcher, w.lock.Lock).VerifyRemote(ctx, w.Manifest, w.lock.Lock, withoutStale(w.allPins(), reasons), resolve.Full)
		for _, name := range slices.Sorted(maps.Keys(faults)) {
			failures = append(failures, faults[name].About(name))
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, failure := range failures {
		p.add(failure.Skills[0], failure.Hint, append([]string{failure.Error()}, failure.Details...)...)
		for _, name := range failure.Skills[1:] {
			p.bySkill[name] = append(p.bySkill[name], failure.Error())
		}
	}
	if len(plan.EditedCopies) > 0 {
		p.err.Hint = cmp.Or(p.err.Hint, install.EditedCopyHint)
	}
	p.add("", restore, install.Lines(plan.Drift)...)

	var all []Verified
	for _, name := range slices.Sorted(maps.Keys(p.bySkill)) {
		all = append(all, Verified{name, p.bySkill[name]})
	}
	if len(p.err.Details) == 0 {
		return all, nil
	}
	return all, p.err
}

// An inspection is the disk, compared with the lock. Its plan lists the files that differ.
type inspection struct {
	*install.Plan
	failures diag.Errors // besides those files; each is about some skills
	warnings []error
}

func (w *Workspace) inspect(ctx context.Context) (*inspection, error) {
	m, lock := w.Manifest, w.lock.Lock
	plan, err := w.plan(ctx, w.lockedTarget(), m, lock, everyByte)
	if err != nil {
		return nil, err
	}
	found := &inspection{Plan: plan.Plan, warnings: pointerWarnings(ctx, m, lock.Skills, plan)}
	broken, loose := w.checkLimits(m, lock, plan.Plan)
	for _, warning := range slices.Concat(loose, w.outsideWarnings(m)) {
		found.warnings = append(found.warnings, warning)
	}
	found.failures = slices.Concat(checkClaims(ctx, &resolve.Result{Skills: lock.Skills}, plan), w.checkHidden(m, lock, plan.Plan), w.devNotices(), broken)
	return found, ctx.Err()
}

// problems gathers what is wrong, both by skill and as one error.
type problems struct {
	bySkill map[string][]string
	err     *diag.Error
}

// add notes problems of the named skill or, with no name, of the project. The
// first hint is the one that is shown.
func (p *problems) add(name, hint string, lines ...string) {
	if len(lines) == 0 {
		return
	}
	p.err.Details, p.err.Hint = append(p.err.Details, lines...), cmp.Or(p.err.Hint, hint)
	if name != "" {
		p.bySkill[name] = append(p.bySkill[name], lines...)
	}
}
