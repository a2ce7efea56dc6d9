package git

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	maxAttempts     = 3
	firstBackoff    = 200 * time.Millisecond
	throttleBackoff = time.Second
	maxRetryAfter   = time.Minute
)

// A transientError is a failure that is worth retrying.
type transientError struct {
	error
	cause transientCause
	wait  time.Duration // that the server asked for
}

// A transientCause decides what follows once the retries are used up.
type transientCause int

const (
	// garbled is a hang-up, a cut answer or a gateway's error. Some servers
	// refuse a request that way, so a different request may work.
	garbled transientCause = iota
	// busy is silence or a 503. It counts as a refusal only of a request that
	// git itself would not send.
	busy
	// throttled means that the server wants less traffic. Nothing else is tried.
	throttled
)

// isTransient reports whether err is a transientError with that cause.
func isTransient(err error, cause transientCause) bool {
	transient, ok := errors.AsType[transientError](err)
	return ok && transient.cause == cause
}

func (e transientError) Unwrap() error { return e.error }

func stalled(idle time.Duration) error {
	return transientError{error: fmt.Errorf("the server stalled: it sent nothing for %s", idle), cause: busy}
}

// retry calls attempt until it succeeds, fails for good, or has had its tries.
func retry(ctx context.Context, attempt func() error) error {
	for n := 1; ; n++ {
		err := attempt()
		transient, ok := errors.AsType[transientError](err)
		wait := max(transient.wait, firstBackoff<<(n-1))
		if transient.cause == throttled {
			wait = max(wait, throttleBackoff<<(n-1))
		}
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
