package ops

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/policy"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// This file holds the warnings that come with a change. None of them stops it.

// planWarnings returns the warnings about the project as the plan leaves it.
func (w *Workspace) planWarnings(ctx context.Context, req *request, next *resolution, plan projectPlan) (warnings []error) {
	m := next.manifest
	broken, loose := w.checkLimits(m, next.Lock(), plan.Plan)
	for _, err := range slices.Concat(broken, loose, w.outsideWarnings(m)) {
		warnings = append(warnings, err)
	}
	switch {
	case req.mode == modeAdd, req.mode == modeEnable:
		warnings = append(warnings, w.contextWarnings(m, audiences(m, next.Lock()), plan.entries)...)
	case req.mode.installsAll():
		warnings = append(warnings, pointerWarnings(ctx, m, next.Skills, plan)...)
		for _, c := range WorkingCopies(w.FS) {
			if plan.KeepsWorkingCopy(c.Name) {
				warnings = append(warnings, c.Notice())
			}
		}
	}
	for _, s := range plan.Skills {
		if len(s.Left) > 0 {
			warnings = append(warnings, diag.New(diag.LocalEdits, "%s has local edits, which are left alone", s.Name).WithDetails(install.Lines(s.Left)...).WithHint("%s", s.Hint).For(s.Name))
		}
	}
	return warnings
}

// pointerWarnings names the locked skills whose files hold Git LFS pointers.
func pointerWarnings(ctx context.Context, m *manifest.Manifest, entries map[string]lockfile.Entry, plan projectPlan) []error {
	skills := plan.Skills
	warnings := make([]error, len(skills))
	parallel.For(ctx, len(skills), func(i int) {
		if e, ok := entries[skills[i].Name]; ok && skills[i].Verified {
			warnings[i] = policy.PointerWarning(m, lockfile.Pin{Name: skills[i].Name, Entry: e}, plan.read[i].pointers())
		}
	})
	return slices.DeleteFunc(warnings, func(err error) bool { return err == nil })
}

// warnOfGit says where the next commit would not match "vendor".
func (w *Workspace) warnOfGit(ctx context.Context, c *change, req *request, result *Result) {
	m, installed := c.manifest, !req.DryRun && req.mode != modeLockOnly
	dir, _ := paths.Below(w.Root, paths.Real(w.SkillsDir()))
	// If no skill is vendored, git is asked only when the .gitignore changes. That keeps an idle install fast.
	isIgnoreFile := func(d install.Change) bool { return d.Path == path.Join(m.Dir, ".gitignore") }
	if installed && (m.Vendor || slices.ContainsFunc(result.Fixed, isIgnoreFile)) {
		w.warnOfTracked(ctx, dir, c.resolution)
	}
	if !m.Vendor {
		return
	}
	var files []string
	for _, file := range result.Restored {
		file = strings.TrimPrefix(file, m.Dir+"/")
		if name, _, _ := strings.Cut(file, "/"); m.Vendors(name) {
			files = append(files, path.Join(dir, file))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Built)) {
		if !m.Vendors(name) {
			continue
		}
		for _, f := range c.Built[name].Files {
			files = append(files, path.Join(dir, name, f.Path))
		}
	}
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

// warnOfTracked names the skills that git tracks although they are not vendored.
// dir is the real skills folder, relative to the project.
func (w *Workspace) warnOfTracked(ctx context.Context, dir string, next *resolution) {
	names := slices.DeleteFunc(next.Lock().Names(), next.manifest.Vendors)
	if len(names) == 0 {
		return
	}
	index, err := worktree.Open(w.Root).Tracked(ctx, dir)
	if err != nil {
		w.ui.Warn(err)
	}
	if names = slices.DeleteFunc(names, func(name string) bool { return !index.Has(path.Join(dir, name, skill.FileName)) }); len(names) == 0 {
		return
	}
	folders := []string{dir}
	for _, agent := range w.layout(next.manifest).Agents {
		folders = append(folders, agent.Folder)
	}
	folders = distinct(folders)
	warning := diag.New(diag.Warning, `git still tracks %s, despite "vendor": false`, diag.Abridge(names, 5))
	const untrack = "in the project's root, run `git rm -rq --cached --ignore-unmatch %s`"
	if !next.manifest.Vendor {
		w.ui.Warn(warning.WithHint(untrack+", then `git add %[1]s`", diag.Quote(folders...)))
		return
	}
	var tracked []string
	for _, name := range names {
		for _, folder := range folders {
			tracked = append(tracked, path.Join(folder, name), path.Join(folder, install.ReceiptPath(name)))
		}
	}
	w.ui.Warn(warning.WithHint(untrack+"; earlier commits keep the files", diag.Quote(tracked...)))
}
