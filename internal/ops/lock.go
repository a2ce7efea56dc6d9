package ops

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// Lock makes the lock match the manifest, and installs nothing.
func Lock(ctx context.Context, w *Workspace, opts Options) (*Result, error) {
	result, err := w.sync(ctx, newRequest(opts, modeLockOnly))
	isBehind := func(s SkillResult) bool {
		return w.Manifest.Vendors(s.Name) && s.Old != nil && (s.New == nil || s.New.Hash != s.Old.Hash)
	}
	if err == nil && !opts.DryRun && slices.ContainsFunc(result.Skills, isBehind) {
		w.ui.Hintf("run `skillpm install` before you commit, so that the skills' files move with the lock")
	}
	return result, err
}

// planReceipts plans a receipt for each folder that lacks one, and whose entry
// is about to leave the lock. The next install needs it to recognize the files.
func (w *Workspace) planReceipts(ctx context.Context, next *resolution) (*install.Plan, error) {
	target := w.lockedTarget()
	target.Mode, target.Receipts = install.DryRun, install.AddReceipts
	maps.DeleteFunc(target.Skills, func(name string, s install.Wanted) bool {
		return s.Entry == nil || s.Entry.Hash == next.Skills[name].Hash || w.lock.IsConflicted() || !w.isInstalled(name, ".")
	})
	tree, err := install.SkillsStatus(ctx, w.FS, target, content{w.fetcher})
	if err != nil {
		return nil, err
	}
	return tree.PlanReceipts(), nil
}

// HasLock reports whether there is a lock file, even an unreadable one.
func (w *Workspace) HasLock() bool {
	_, err := os.Lstat(filepath.Join(w.Root, lockfile.FileName))
	return !errors.Is(err, fs.ErrNotExist)
}

// CheckLock fails if the lock is missing or stale, and returns the reasons. It
// uses no network.
func CheckLock(ctx context.Context, w *Workspace) ([]lockfile.Reason, error) {
	if err := w.loadLock(ctx, asLocked); err != nil {
		return nil, err
	}
	w.warnOfForeign()
	reasons, err := w.fetcher.Stale(ctx, w.Manifest, w.lock.Lock)
	const hint = "run `skillpm install`, or `skillpm lock`, and commit the lock"
	if err == nil && w.lock.File.Data == nil {
		return reasons, diag.New(diag.StaleLock, "%s is missing", lockfile.FileName).WithHint(hint)
	}
	if len(reasons) == 0 {
		return nil, err
	}
	stale := diag.New(diag.StaleLock, "%s is stale", lockfile.FileName).WithHint(hint)
	for _, r := range reasons {
		stale.WithDetails(r.String())
	}
	return reasons, stale
}

// withoutStale returns the pins that none of the reasons is about.
func withoutStale(pins []lockfile.Pin, reasons []lockfile.Reason) []lockfile.Pin {
	isStale := map[string]bool{}
	for _, r := range reasons {
		isStale[r.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(pins), func(p lockfile.Pin) bool { return isStale[p.Name] })
}
