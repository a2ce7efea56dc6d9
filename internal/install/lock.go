package install

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// Lock takes the project's OS lock, which a killed process gives up by
// itself. Readers share it. If it must wait, it calls waiting first.
func (d *Disk) Lock(ctx context.Context, exclusive bool, waiting func()) (unlock func(), err error) {
	if exclusive {
		if err := d.root.MkdirAll(d.placeOf(d.dir), 0o755); err != nil {
			return nil, err
		}
	} else if _, err := os.Stat(d.dir); errors.Is(err, fs.ErrNotExist) {
		return func() {}, nil
	}
	// Locking the folder itself leaves no trace, and works where nothing can be written.
	lock := flock.New(d.dir, flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" {
		if err := d.makeStateDir(); err != nil {
			return nil, err
		}
		lock = flock.New(filepath.Join(d.dir, StateDir, "lock"))
	}
	try, wait := lock.TryRLock, lock.TryRLockContext
	if exclusive {
		try, wait = lock.TryLock, lock.TryLockContext
	}
	locked, err := try()
	if err == nil && !locked {
		waiting()
		_, err = wait(ctx, 15*time.Millisecond)
	}
	return func() { _ = lock.Unlock() }, err
}
