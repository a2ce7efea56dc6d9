package ops

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/policy"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A change is a request that is ready to be committed.
type change struct {
	*resolution
	plan     *install.Plan
	written  []string
	warnings []error
}

// apply is the one path by which skills change. It resolves the request, plans
// the changes on disk, runs the checks, asks for approval, and commits. If it
// fails, nothing has changed.
func (w *Workspace) apply(ctx context.Context, req *request) (*Result, error) {
	var c *change
	err := req.retry(ctx, func() (err error) {
		c, err = w.prepare(ctx, req)
		return err
	})
	result := &Result{Skipped: req.skipped}
	if err != nil {
		return result, err
	}
	for _, warning := range slices.Concat(c.tolerated, c.warnings) {
		w.ui.Warn(warning)
	}
	result.Approvals = append(w.presetApprovals(), policy.Approvals(ctx, w.proposal(req, c.resolution))...)
	if err := w.approve(ctx, req.Options, result.Approvals); err != nil {
		return result, err
	}
	if !req.DryRun {
		if err := w.RecordAgents(); err != nil {
			return result, err
		}
		if req.imported.hide != nil {
			if err := req.imported.hide(ctx); err != nil {
				return result, err
			}
		}
		if result.Backup, err = c.plan.Commit(ctx); err != nil {
			return result, err
		}
		// The files are in place by now, so a failure here is only a warning.
		if !w.Personal && req.mode != modeLockOnly {
			if err := c.plan.HideStandIns(ctx); err != nil {
				w.ui.Warn(err)
			}
		}
	}
	w.describe(c, req, result)
	if len(c.written) > 0 && !w.Personal && w.Root != paths.Real(w.dir) {
		w.ui.Notef("The manifest is %s, above the current folder.", filepath.Join(w.Root, manifest.FileName))
	}
	if !w.Personal {
		w.warnOfGit(ctx, c, req, result)
	}
	return result, nil
}

func (w *Workspace) proposal(req *request, next *resolution) *policy.Proposal {
	return &policy.Proposal{Project: w.Project, Manifest: next.manifest, Previous: w.lock, Next: next.Result, Fetcher: w.fetcher, Strict: req.strict}
}

// prepare does everything that can refuse a request, apart from asking the
// user. It writes nothing to the project.
func (w *Workspace) prepare(ctx context.Context, req *request) (*change, error) {
	if w.FS.Interrupted() {
		return nil, errInterrupted()
	}
	next, err := w.resolve(ctx, req)
	if err != nil {
		return nil, err
	}
	records, err := w.records(req, next)
	if err != nil {
		return nil, err
	}
	c := &change{resolution: next}
	if req.mode == modeLockOnly {
		c.plan, err = w.planReceipts(ctx, next)
	} else {
		c.plan, c.warnings, err = w.planInstall(ctx, req, next, len(records) > 0)
	}
	if unapproved := unapprovedSkills(err); len(unapproved) > 0 && req.mode != modeLocked {
		for _, name := range unapproved {
			w.useResolver(req).Rebuild(name)
		}
		req.next = nil
		return w.prepare(ctx, req)
	} else if err != nil {
		return nil, err
	}
	for _, r := range records {
		if err := c.plan.WriteFile(r.file, r.data, r.backup); err != nil {
			return nil, err
		}
		c.written = append(c.written, w.FS.Show(r.name))
	}
	warnings, err := policy.Run(ctx, w.proposal(req, next))
	c.warnings = slices.Concat(c.plan.Warnings, c.warnings, warnings)
	return c, err
}

// unapprovedSkills returns the skills whose locked entries lack an approval.
func unapprovedSkills(err error) (names []string) {
	for _, failure := range diag.Split(err) {
		if errors.Is(failure, policy.ErrUnapproved) {
			names = append(names, failure.Skills...)
		}
	}
	return names
}

// planInstall plans the skills, the agents' folders and the index.
func (w *Workspace) planInstall(ctx context.Context, req *request, next *resolution, recordsChange bool) (_ *install.Plan, warnings []error, _ error) {
	target := w.target(req, next)
	switch {
	case req.mode == modeLocked:
		target.Receipts = install.KeepReceipts
	case recordsChange || req.Force:
		target.Receipts = install.AddReceipts
	default:
		target.Receipts = install.RepairReceipts
	}
	how := byMetadata
	if req.mode == modeLocked || req.Force {
		how = everyByte
	}
	plan, err := w.plan(ctx, target, next.manifest, next.Lock(), how)
	if req.shrinks && diag.CodeOf(err) == diag.OverBudget {
		warnings = append(warnings, err)
	} else if err != nil {
		return nil, nil, err
	}
	if failures := checkClaims(ctx, next.Result, plan); len(failures) > 0 {
		return nil, nil, failures
	}
	for _, err := range w.checkHidden(next.manifest, next.Lock(), plan.Plan) {
		if slices.ContainsFunc(err.Skills, func(name string) bool { return req.mustHide[name] }) {
			return nil, nil, err
		}
		warnings = append(warnings, err)
	}
	if err := checkUnedited(plan.Plan); err != nil && req.mode == modeLocked {
		return nil, nil, err
	}
	return plan.Plan, append(warnings, w.planWarnings(ctx, req, next, plan)...), nil
}

// checkUnedited fails if the plan leaves local edits in a skill or in a copy of one.
func checkUnedited(plan *install.Plan) error {
	edited := diag.New(diag.LocalEdits, "the installed skills do not match the lock")
	for _, s := range plan.Skills {
		if len(s.Left) > 0 {
			edited.Details, edited.Hint = append(edited.Details, install.Lines(s.Left)...), cmp.Or(edited.Hint, s.Hint)
		}
	}
	if edited.WithDetails(install.Lines(plan.EditedCopies)...); len(edited.Details) == 0 {
		return nil
	}
	return edited.WithHint("%s", cmp.Or(edited.Hint, install.EditedCopyHint))
}

// approve fails unless the user approves, and marks the approvals if they do.
func (w *Workspace) approve(ctx context.Context, opts Options, approvals []policy.Approval) error {
	needed := diag.New(diag.ApprovalNeeded, "this change needs your approval").WithDetails(policy.Describe(approvals)...)
	switch {
	case len(approvals) == 0:
		return ctx.Err()
	case opts.Accept:
		w.ui.Warn(diag.New(diag.ApprovalNeeded, "approved by --accept:").WithDetails(needed.Details...))
	case opts.DryRun:
		w.ui.Warn(needed)
		return nil
	case w.ui.Prompter() == nil:
		return needed.WithHint("read the above, and pass --accept if you trust it")
	default:
		if approved, err := w.ui.Prompter().Approve(ctx, approvals); err != nil {
			return err
		} else if !approved {
			return diag.New(diag.ApprovalNeeded, "not approved, so nothing was changed")
		}
	}
	for i := range approvals {
		approvals[i].Approved = true
	}
	return nil
}
