package git

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/skillpm/skillpm/internal/diag"
)

// A backend is one way of talking to a remote.
type backend interface {
	refs(ctx context.Context) (*Refs, error)
	fetch(ctx context.Context, req request, into *store) error
	isAncestor(ctx context.Context, commit, of ID) (bool, error)
}

var (
	// errUnsupported means that this back end cannot serve the remote at all.
	errUnsupported = errors.New("it takes git itself to reach this remote")
	// errRefused means that the remote turned down this one request.
	errRefused = errors.New("the server refused the request")
)

// A Repo is a remote repository, and what has been fetched from it so far.
// It is safe for concurrent use.
//
// Each Fetch method asks for the least that would do, and for more only if
// the server refuses.
type Repo struct {
	client *Client
	remote string
	store  atomic.Pointer[store]

	mu         sync.Mutex
	backends   []backend
	broken     error // why the remote cannot be reached, once that is known
	refs       *Refs
	asked      map[ID]bool // commits that have arrived with their trees, or that the remote lacks
	history    []filter    // with which all history has been fetched
	unfiltered bool        // files have come that were not asked for
}

// try runs op on the first back end that can serve the remote. If there is
// nothing broader to ask for, a refusal also moves on to the next one.
func (r *Repo) try(ctx context.Context, lastResort bool, op func(backend) error) error {
	if r.broken != nil {
		return r.broken
	}
	if r.backends == nil {
		if r.backends = r.client.backends(ctx, r.remote); r.backends == nil {
			return diag.New(diag.Offline, "%s is needed, but --offline forbids the network", r.remote).
				WithHint("run it without --offline: the cache holds locked skills, but not a repository's versions")
		}
	}
	defer r.client.Progress.Fetching(r.remote)()
	err := op(r.backends[0])
	for len(r.backends) > 1 && (errors.Is(err, errUnsupported) || lastResort && errors.Is(err, errRefused)) {
		r.backends = r.backends[1:]
		earlier := err
		if err = op(r.backends[0]); errors.Is(err, ErrNotInstalled) {
			err = fmt.Errorf("%s, and %w", earlier.Error(), err)
		}
	}
	if err == nil || ctx.Err() != nil || errors.Is(err, errRefused) && !lastResort {
		return err
	}
	return r.explain(err)
}

// explain turns a final failure into an error for the user. After a failure of
// the remote, no more requests are sent to it.
func (r *Repo) explain(err error) error {
	switch _, onDisk := errors.AsType[diskError](err); {
	case onDisk:
		return diag.New(diag.Failed, "cannot store what %s sent: %w", r.remote, err).
			WithHint("free some disk space, or point SKILLPM_CACHE_DIR at another disk")
	case diag.CodeOf(err) == diag.Limit:
		return fmt.Errorf("%s: %w", r.remote, err)
	case diag.CodeOf(err) == diag.Failed:
		// The cause is flattened so that no caller takes it for a refusal, and asks again.
		err = diag.New(diag.Unreachable, "cannot fetch from %s: %s", r.remote, Redact(err.Error())).
			WithHint("check the address and your connection, then try again")
	}
	r.broken = err
	return err
}
