package project

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// newSurvey starts to compare the disk with the lock, offline and without writing.
func (p *Project) newSurvey(lock *lockfile.Lock) (*install.Plan, []install.Spec, error) {
	plan, err := p.newPlan(install.Options{Load: p.library.Cached, Survey: true})
	return plan, p.specs(change{resolved: &pin.Result{Skills: lock.Skills}}), err
}

func (p *Project) surveySkills(ctx context.Context, lock *lockfile.Lock) (*install.Plan, []install.Outcome, error) {
	plan, specs, err := p.newSurvey(lock)
	if err != nil {
		return nil, nil, err
	}
	outcomes, err := plan.Skills(ctx, specs)
	return plan, outcomes, err
}

// LockedFiles returns a look-up of each managed skill's files, where the disk
// or the cache has them as they are locked. It reads nothing until it is used.
func (p *Project) LockedFiles(ctx context.Context) func(name string) skill.Files {
	all := sync.OnceValue(func() map[string]skill.Files {
		files := map[string]skill.Files{}
		if lock, err := p.Lock(); err == nil {
			_, outcomes, _ := p.surveySkills(ctx, lock)
			for _, o := range outcomes {
				if o.Verified {
					files[o.Name] = o.Files
				}
			}
		}
		return files
	})
	return func(name string) skill.Files { return all()[name] }
}

// A Verdict is what Verify found wrong with one skill, which may be nothing.
type Verdict struct {
	Name     string   `json:"name"`
	Problems []string `json:"problems"`
}

// Verify fails unless the manifest, the lock, the files, their modes, the
// links and the index agree. With remote, each source must also prove its
// lock entries.
func (p *Project) Verify(ctx context.Context, remote bool) ([]Verdict, error) {
	if p.disk.Interrupted() {
		return nil, errInterrupted()
	}
	lock, reasons, err := p.currentLock(ctx)
	if err != nil && len(reasons) == 0 {
		return nil, err
	}
	p.reportForeign(lock)
	f := findings{err: diag.New(diag.CheckFailed, "the project does not match its lock"), at: map[string]int{}}
	for _, name := range lock.Names() {
		f.add(name, "")
	}
	for _, r := range reasons {
		f.add(r.Name, "run `skillpm install` to bring the lock up to date", r.String())
	}
	plan, specs, err := p.newSurvey(lock)
	if err != nil {
		return nil, err
	}
	outcomes, err := p.planFiles(ctx, plan, specs)
	if err != nil {
		return nil, err
	}
	const restore = "run `skillpm install` to restore what is missing or out of date"
	for _, o := range outcomes {
		if len(o.Left) > 0 {
			f.add(o.Name, editsHint(o), lines(o.Found)...)
		} else if len(o.Found) > 0 {
			f.add(o.Name, restore, lines(o.Found)...)
		}
	}
	errs := checkClaims(ctx, &pin.Result{Skills: lock.Skills}, outcomes)
	if remote {
		pins, _ := p.pinsOf(lock, nil) // only a name that the lock lacks is an error
		faults := p.library.NewResolver(lock).Audit(ctx, p.Manifest, lock, withoutStale(pins, reasons), pin.Full)
		for _, name := range lock.Names() {
			if fault, ok := faults[name]; ok {
				errs = append(errs, fault.About(name))
			}
		}
	}
	for _, err := range errs {
		if failure, ok := errors.AsType[*diag.Error](err); ok && len(failure.Skills) > 0 {
			f.add(failure.Skills[0], failure.Hint, append([]string{failure.Error()}, failure.Details...)...)
		} else if err != nil {
			return nil, err
		}
	}
	if len(plan.EditedCopies) > 0 {
		f.err.Hint = cmp.Or(f.err.Hint, editedCopyHint)
	}
	f.add("", restore, lines(plan.Drift)...)
	if len(f.err.Details) == 0 {
		return f.verdicts, nil
	}
	return f.verdicts, f.err
}

// withoutStale returns the pins that none of the reasons is about.
func withoutStale(pins []lockfile.Pin, reasons []lockfile.Reason) []lockfile.Pin {
	return slices.DeleteFunc(slices.Clone(pins), func(p lockfile.Pin) bool {
		return slices.ContainsFunc(reasons, func(r lockfile.Reason) bool { return r.Name == p.Name })
	})
}

// findings gathers problems both by skill and as one error.
type findings struct {
	verdicts []Verdict
	at       map[string]int
	err      *diag.Error
}

// add notes problems of the named skill or, with no name, of the project.
func (f *findings) add(name, hint string, problems ...string) {
	if len(problems) > 0 {
		f.err.Details = append(f.err.Details, problems...)
		f.err.Hint = cmp.Or(f.err.Hint, hint)
	}
	if name == "" {
		return
	}
	if _, ok := f.at[name]; !ok {
		f.at[name] = len(f.verdicts)
		f.verdicts = append(f.verdicts, Verdict{name, []string{}})
	}
	v := &f.verdicts[f.at[name]]
	v.Problems = append(v.Problems, problems...)
}
