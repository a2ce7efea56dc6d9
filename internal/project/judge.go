package project

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/pin"
)

// judge holds what the plan found against the lock. Edits that the plan
// leaves are a warning or, if c is strict, a failure.
func (p *Project) judge(ctx context.Context, c change, outcomes []install.Outcome, plan *install.Plan) error {
	if err := cmp.Or(checkClaims(ctx, c.resolved, outcomes)...); err != nil {
		return err
	}
	var details []string
	var hint string
	for _, o := range outcomes {
		if len(o.Left) == 0 {
			continue
		}
		details = append(details, lines(o.Left)...)
		hint = cmp.Or(hint, editsHint(o))
		if !c.strict {
			p.ui().Warn(diag.New(diag.LocalEdits, "%s has local edits, which are left alone", o.Name).WithDetails(lines(o.Left)...).WithHint("%s", editsHint(o)))
		}
	}
	details = append(details, lines(plan.EditedCopies)...)
	if !c.strict || len(details) == 0 {
		return nil
	}
	return diag.New(diag.LocalEdits, "the installed skills do not match the lock").WithDetails(details...).WithHint("%s", cmp.Or(hint, editedCopyHint))
}

const editedCopyHint = "make the edits in the skill that was copied, then move these to " + install.StateDir + "/backup with `skillpm install --force`"

// checkClaims returns an error or nil for each outcome. New entries were just
// derived from their content, so only the others can understate it.
func checkClaims(ctx context.Context, resolved *pin.Result, outcomes []install.Outcome) []error {
	errs := make([]error, len(outcomes))
	parallel.For(ctx, len(outcomes), func(i int) {
		if o := outcomes[i]; o.Verified && resolved.Built[o.Name] == nil {
			if err := pin.CheckClaims(resolved.Skills[o.Name], o.Files); err != nil {
				errs[i] = diag.About(o.Name, err)
			}
		}
	})
	return append(errs, ctx.Err())
}

func lines(edits []install.Edit) []string {
	var all []string
	for _, e := range edits {
		all = append(all, e.String())
	}
	return all
}

// editsHint gives the ways on from what a plan leaves of the user's work.
func editsHint(o install.Outcome) string {
	const orForce = "or move them to " + install.StateDir + "/backup with `skillpm install --force`"
	switch name := diag.Quote(o.Name); {
	case o.Blocked != "":
		return o.Blocked
	case !slices.ContainsFunc(o.Left, func(e install.Edit) bool { return e.Kind != install.Added }):
		return fmt.Sprintf("share added files with `skillpm patch %s FILE...`, allow them with \"keep\" in its entry in skills.json, %s", name, orForce)
	default:
		return fmt.Sprintf("see the edits with `skillpm diff %s`, keep them with `skillpm patch %[1]s`, %s", name, orForce)
	}
}
