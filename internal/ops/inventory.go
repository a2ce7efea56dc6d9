package ops

import (
	"context"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Inventory returns the lock, as the record of what the project uses. It reads no
// skill and sends no request. It refuses a lock that the manifest shows to be stale.
func Inventory(ctx context.Context, w *Workspace) (*lockfile.Lock, error) {
	lock, err := w.Lock(ctx)
	if err != nil {
		return nil, err
	}
	if !w.HasManifest() && len(lock.Skills) == 0 {
		return nil, w.loadLock(ctx, asLocked) // it says what is missing
	}
	if stale := lock.Stale(w.Manifest); w.HasManifest() && len(stale) > 0 {
		err := diag.New(diag.StaleLock, "%s does not match %s, so the inventory would be wrong", lockfile.FileName, manifest.FileName)
		for _, reason := range stale {
			err.WithDetails(reason.String())
		}
		return nil, err.WithHint("run `skillpm lock`")
	}
	if foreign := slices.Sorted(maps.Keys(lock.Foreign)); len(foreign) > 0 {
		w.ui.Warn(diag.New(diag.Warning, "the inventory leaves out what `npx skills` installed: %s", diag.Abridge(foreign, 10)).WithHint("move it over with `skillpm import`"))
	}
	return lock, nil
}
