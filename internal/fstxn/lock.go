package fstxn

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// Lock takes the project's OS lock, which the OS releases if the process dies.
// Readers share it. If Lock has to wait, it calls waiting first.
func (r *Root) Lock(ctx context.Context, exclusive bool, waiting func()) (unlock func(), err error) {
	if exclusive {
		if err := r.fs.MkdirAll(string(r.Project()), 0o755); err != nil {
			return nil, err
		}
	} else if _, err := os.Stat(r.dir); errors.Is(err, fs.ErrNotExist) {
		return func() {}, nil
	}
	// Locking the folder itself leaves no file behind, and works on a read-only disk.
	lock := flock.New(r.dir, flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" {
		if err := r.makeStateDir(); err != nil {
			return nil, err
		}
		lock = flock.New(r.Abs(r.state.Join("lock")))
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
