package ops

import (
	"context"
	"errors"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// Install makes the disk match the manifest, keeping every pin that still fits.
func Install(ctx context.Context, w *Workspace, opts Options) (*Result, error) {
	return w.sync(ctx, newRequest(opts, modeInstall))
}

// InstallLocked makes the disk match the lock, which must be current.
func InstallLocked(ctx context.Context, w *Workspace, opts Options) (*Result, error) {
	if _, err := CheckLock(ctx, w); err != nil {
		return nil, err
	}
	return w.apply(ctx, newRequest(opts, modeLocked))
}

// sync applies a request that may have to repair a merge conflict in the lock.
func (w *Workspace) sync(ctx context.Context, req *request) (*Result, error) {
	if err := w.loadLock(ctx, mayRepair); err != nil {
		return nil, err
	}
	w.warnOfForeign()
	result, err := w.apply(ctx, req)
	if !w.lock.IsConflicted() {
		return result, err
	}
	if edited, ok := errors.AsType[*diag.Error](err); ok && edited.Code == diag.LocalEdits {
		edited.Hint = "if the merge left these, `skillpm install --force` backs them up and restores them; `skillpm lock` repairs only the lock"
	} else if err == nil && !req.DryRun {
		w.ui.Notef("Repaired the merge conflict in %s from both sides.", lockfile.FileName)
	}
	return result, err
}
