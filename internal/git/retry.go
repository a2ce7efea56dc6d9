package git

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	maxAttempts   = 3
	firstBackoff  = 200 * time.Millisecond
	maxRetryAfter = time.Minute
)

// A transientError is a failure that is worth retrying.
type transientError struct {
	error
	wait time.Duration // that the server asked for
}

func (e transientError) Unwrap() error { return e.error }

func stalled(idle time.Duration) error {
	return transientError{error: fmt.Errorf("the server stalled: it sent nothing for %s", idle)}
}

// retry calls attempt until it succeeds, fails for good, or has had its tries.
func retry(ctx context.Context, attempt func() error) error {
	for n := 1; ; n++ {
		err := attempt()
		transient, ok := errors.AsType[transientError](err)
		wait := max(transient.wait, firstBackoff<<(n-1))
		switch {
		case !ok:
			return err
		case wait > maxRetryAfter:
			return fmt.Errorf("%w, and asks to wait %s", err, wait.Round(time.Second))
		case n == maxAttempts:
			return fmt.Errorf("%w (tried %d times)", err, n)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
