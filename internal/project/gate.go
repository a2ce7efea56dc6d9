package project

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// gate shows what in the new lock entries takes effect without anyone
// choosing it, and fails unless the user approves. What the old entries had
// was approved when they were locked.
func (p *Project) gate(ctx context.Context, c change) error {
	var concerns []string
	for _, name := range slices.Sorted(maps.Keys(c.resolved.Built)) {
		concerns = append(concerns, p.concerns(ctx, name, c.resolved.Built[name])...)
	}
	needed := diag.New(diag.ApprovalNeeded, "this change needs your approval").WithDetails(concerns...)
	switch {
	case len(concerns) == 0:
		return ctx.Err()
	case c.Accept:
		p.ui().Warn(diag.New(diag.ApprovalNeeded, "approved by --accept:").WithDetails(concerns...))
		return nil
	case c.DryRun:
		p.ui().Warn(needed)
		return nil
	case !p.ui().Interactive():
		return needed.WithHint("read the above, and pass --accept if you trust it")
	}
	if approved, err := p.ui().Approve(ctx, concerns); err != nil || approved {
		return err
	}
	return diag.New(diag.ApprovalNeeded, "not approved, so nothing was changed")
}

func (p *Project) concerns(ctx context.Context, name string, built *pin.Built) []string {
	e := built.Entry
	// An entry that left out a capability of these very files was no approval of it.
	before := slices.DeleteFunc(slices.Clone(p.before(name)), func(old lockfile.Entry) bool {
		return old.Hash == e.Hash && len(Update{Old: &old, New: &e}.Gained()) > 0
	})
	if slices.ContainsFunc(before, func(old lockfile.Entry) bool {
		return old.Hash == e.Hash && slices.Equal(old.Executables, e.Executables)
	}) {
		return nil
	}
	var concerns []string
	var approved []skill.Trigger
	var oldFiles skill.Files
	for _, old := range before {
		if old.Tag != "" && old.Tag == e.Tag && old.Source.Same(e.Source) && old.Commit != e.Commit {
			concerns = append(concerns, fmt.Sprintf("%s: the tag %s has moved from %s to %s, and now has other content",
				name, e.Tag, git.ID(old.Commit).Short(), git.ID(e.Commit).Short()))
		}
		if len(built.Triggers) > 0 && slices.ContainsFunc(old.Capabilities, skill.Capability.Gated) {
			// If the old content cannot be had, all in the new is shown.
			oldFiles, _ = p.contentOf(ctx, lockfile.Pin{Name: name, Entry: old})
			found, _ := oldFiles.Inspect()
			approved = append(approved, found.Triggers...)
		}
	}
	for _, t := range built.Triggers {
		if slices.ContainsFunc(approved, func(old skill.Trigger) bool { return old.ID == t.ID }) {
			continue
		}
		concerns = append(concerns, fmt.Sprintf("%s/%s:%d: %s: %s", name, t.File, t.Line, t.Capability.Describe(), t.Text))
		if t.Capability != skill.HiddenUnicode && slices.ContainsFunc(approved, func(old skill.Trigger) bool { return old.Text == t.Text }) {
			concerns = append(concerns, fmt.Sprintf("  that is as before, but files that it may run are not: %s; read them with `skillpm diff --upstream %s`",
				diag.Abridge(changedFiles(oldFiles, built.Files), 10), diag.Quote(name)))
		}
	}
	return concerns
}

func changedFiles(before, after skill.Files) []string {
	changes, _ := patch.Changes(before, after) // both have just been read whole
	var paths []string
	for _, c := range changes {
		paths = append(paths, c.Path)
	}
	return paths
}

// contentOf returns a pin's files from the cache, its installed folder or its source.
func (p *Project) contentOf(ctx context.Context, old lockfile.Pin) (skill.Files, bool) {
	if contents, errs := p.library.Cached(ctx, []lockfile.Pin{old}); errs[0] == nil {
		return contents[0], true
	}
	if files, err := skill.ReadFolder(os.DirFS(filepath.Join(p.SkillsDir(), old.Name))); err == nil && files.CheckLimits() == nil {
		if hash, err := files.Hash(); err == nil && hash == old.Hash {
			return files, true
		}
	}
	contents, errs := p.library.Load(ctx, []lockfile.Pin{old})
	return contents[0], errs[0] == nil
}
