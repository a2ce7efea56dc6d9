package project

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// review lints new content into p.reviewed. Installing is lenient, so it keeps
// only errors, and the warnings that a reader must see before trusting a skill.
func (p *Project) review(ctx context.Context, resolved *pin.Result) error {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(resolved.Built)), func(name string) bool {
		_, done := p.reviewed[resolved.Built[name]]
		return done || slices.ContainsFunc(p.before(name), func(e lockfile.Entry) bool { return e.Hash == resolved.Skills[name].Hash })
	})
	reports, errs := make([]lint.Report, len(names)), make([]error, len(names))
	parallel.For(ctx, len(names), func(i int) {
		reports[i], errs[i] = lint.Check(names[i], resolved.Built[names[i]].Files, p.LintConfig(names[i]))
	})
	for i, name := range names {
		p.reviewed[resolved.Built[name]] = slices.DeleteFunc(reports[i].Findings, func(f lint.Finding) bool {
			return f.Severity != lint.Error && f.Rule != lint.PipeToShell && f.Rule != lint.ByteOrderMark
		})
	}
	return cmp.Or(append(errs, ctx.Err())...)
}

func (p *Project) showReview(resolved *pin.Result) {
	for _, name := range slices.Sorted(maps.Keys(resolved.Built)) {
		for _, f := range p.reviewed[resolved.Built[name]] {
			if f.Rule != lint.HiddenUnicode { // the gate shows that
				p.warnf("%s", describeFinding(name, f))
			}
		}
	}
}

func describeFinding(name string, f lint.Finding) string {
	return fmt.Sprintf("%s:%d: %s [%s]", path.Join(name, f.File), f.Line, f.Message, f.Rule)
}

// refuseLintErrors fails each new skill that has a lint error.
func (p *Project) refuseLintErrors(ctx context.Context, resolved *pin.Result) error {
	if err := p.review(ctx, resolved); err != nil {
		return err
	}
	var failures pin.Failures
	for _, name := range slices.Sorted(maps.Keys(resolved.Built)) {
		refusal := diag.New(diag.CheckFailed, "it has lint errors, and --strict is given").WithHint("leave out --strict to install it anyway")
		for _, f := range p.reviewed[resolved.Built[name]] {
			if f.Severity == lint.Error {
				refusal.Details = append(refusal.Details, describeFinding(name, f))
			}
		}
		if len(refusal.Details) > 0 {
			failures = append(failures, diag.About(name, refusal))
		}
	}
	if failures == nil {
		return nil
	}
	return failures
}
