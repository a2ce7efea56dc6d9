package ops

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/policy"
	"github.com/skillpm/skillpm/internal/sets"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Result says what a command did or, in a dry run, would do. A command that
// fails may still return one, for its Skipped and its Approvals.
type Result struct {
	Applied bool // the change was made, or would be

	Skills    []SkillResult // every managed skill, and those that stop being managed
	Presets   []PresetChange
	Skipped   []Skipped
	Approvals []policy.Approval

	Written   []string         // those of the manifest, the lock and the patches that change
	Fixed     []install.Change // links, copies and generated files that were out of date
	Restored  []string         // deleted files that were brought back
	Displaced []string         // what goes to a backup
	Backup    string           // the backup's folder
}

// A SkillResult is one skill's part of a Result.
type SkillResult struct {
	Name    string
	Outcome install.Outcome
	// Bystander is set if the command neither changed the skill nor was about it.
	Bystander  bool
	Old, New   *lockfile.Entry    // nil before the skill was locked, and after
	Deprecated *skill.Deprecation // set only if New was just made
}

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
	w.warnOfGit(ctx, c, req, result)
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
	broken, loose := w.checkLimits(next.manifest, next.Lock(), plan.Plan)
	for _, err := range slices.Concat(broken, loose, w.outsideWarnings(next.manifest)) {
		warnings = append(warnings, err)
	}

	if req.mode == modeAdd || req.enables {
		warnings = append(warnings, w.contextWarnings(next.manifest, audiences(next.manifest, next.Lock()), plan.entries)...)
	}
	if req.mode == modeInstall || req.mode == modeLocked {
		warnings = append(warnings, pointerWarnings(ctx, next.manifest, next.Skills, plan)...)
		for _, c := range WorkingCopies(w.FS) {
			if plan.KeepsWorkingCopy(c.Name) {
				warnings = append(warnings, c.Notice())
			}
		}
	}

	edited := diag.New(diag.LocalEdits, "the installed skills do not match the lock")
	for _, s := range plan.Skills {
		if len(s.Left) > 0 {
			edited.Details, edited.Hint = append(edited.Details, install.Lines(s.Left)...), cmp.Or(edited.Hint, s.Hint)
			warnings = append(warnings, diag.New(diag.LocalEdits, "%s has local edits, which are left alone", s.Name).WithDetails(install.Lines(s.Left)...).WithHint("%s", s.Hint).For(s.Name))
		}
	}
	if edited.WithDetails(install.Lines(plan.EditedCopies)...); req.mode == modeLocked && len(edited.Details) > 0 {
		return nil, nil, edited.WithHint("%s", cmp.Or(edited.Hint, install.EditedCopyHint))
	}
	return plan.Plan, warnings, nil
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

// describe fills in what the change does.
func (w *Workspace) describe(c *change, req *request, result *Result) {
	result.Applied, result.Written, result.Displaced = true, c.written, c.plan.Backups()
	result.Presets = w.presetChanges()
	isEditedCopy := sets.Of(c.plan.EditedCopies)
	result.Fixed = slices.DeleteFunc(slices.Clone(c.plan.Drift), isEditedCopy.Has)
	if c.plan.Receipts != "" {
		result.Fixed = append(result.Fixed, install.Change{Kind: install.Stale, Path: c.plan.Receipts})
	}
	statuses := c.plan.Skills
	if req.mode == modeLockOnly {
		for _, name := range w.skillNames(req, c.resolution) {
			statuses = append(statuses, install.SkillStatus{Name: name, Outcome: install.Unchanged})
		}
	}
	for _, s := range statuses {
		r := SkillResult{Name: s.Name, Outcome: s.Outcome}
		if previous := w.lock.Entries(s.Name); len(previous) > 0 {
			r.Old = &previous[0]
		}
		if e, ok := c.Skills[s.Name]; ok {
			r.New = &e
		}
		if built := c.Built[s.Name]; built != nil {
			r.Deprecated = built.Deprecated
		}
		if r.Outcome == install.Unchanged && (r.Old == nil || r.New == nil || !r.Old.Equal(*r.New)) {
			r.Outcome = install.Relocked
		}
		_, isEdited := req.edits[s.Name]
		isAboutAll := req.mode == modeInstall || req.mode == modeLocked || req.mode == modeLockOnly
		r.Bystander = (r.Outcome == install.Unchanged || r.Outcome == install.LeftAlone) && !isEdited && !isAboutAll && req.intents[s.Name] == install.Incidental
		result.Skills, result.Restored = append(result.Skills, r), append(result.Restored, s.Restored...)
	}
}

// warnOfGit says where the next commit would not match "vendor".
func (w *Workspace) warnOfGit(ctx context.Context, c *change, req *request, result *Result) {
	if w.Personal {
		return
	}
	installed := !req.DryRun && req.mode != modeLockOnly
	dir, _ := paths.Below(w.Root, paths.Real(w.SkillsDir()))
	if !c.manifest.Vendor {
		if !req.DryRun && slices.ContainsFunc(result.Fixed, func(d install.Change) bool { return d.Path == path.Join(c.manifest.Dir, ".gitignore") }) {
			w.warnOfTracked(ctx, dir, c.resolution)
		}
		return
	}
	var files []string
	for _, file := range result.Restored {
		files = append(files, path.Join(dir, strings.TrimPrefix(file, c.manifest.Dir+"/")))
	}
	w.warnOfTrackedSkills(ctx, dir, c, req)
	for _, name := range slices.Sorted(maps.Keys(c.Built)) {
		for _, f := range c.Built[name].Files {
			files = append(files, path.Join(dir, name, f.Path))
		}
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(file, dir+"/"), "/")
		return c.manifest.Skills[name].Unvendored
	})
	warnings := policy.VendorWarnings(ctx, w.Root, files, installed)
	if installed {
		var modes policy.Modes
		modes.Executable, modes.Repaired = c.plan.Modes()
		warnings = append(warnings, policy.ModeWarnings(ctx, w.Root, modes, w.FS.HasModes)...)
	}
	for _, warning := range warnings {
		w.ui.Warn(warning)
	}
}

// warnOfTracked says, when skills stop being vendored, that git still tracks them.
func (w *Workspace) warnOfTracked(ctx context.Context, dir string, next *resolution) {
	index, err := worktree.Open(w.Root).Tracked(ctx, dir)
	if err != nil {
		w.ui.Warn(err)
	}
	if !slices.ContainsFunc(next.Lock().Names(), func(name string) bool { return index.Has(path.Join(dir, name, skill.FileName)) }) {
		return
	}
	folders := []string{next.manifest.Dir}
	for _, agent := range w.layout(next.manifest).Agents {
		folders = append(folders, agent.Folder)
	}
	w.ui.Warn(diag.New(diag.Warning, `"vendor" is false, but git still tracks the installed skills`).
		WithHint("in the project's root, run `git rm -rq --cached --ignore-unmatch %s`, then `git add %[1]s`", diag.Quote(distinct(folders)...)))
}
