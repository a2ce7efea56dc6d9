package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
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
	errUnsupported = errors.New("the built-in client failed")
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
	conn       connection // of the built-in back end, if there is one
	abandoned  error      // why the built-in back end was given up
	location   *url.URL   // where redirects have led, if anywhere
	moved      bool       // the user has been told of a new address
	broken     error      // why the remote cannot be reached, once that is known
	overloaded bool       // broken is due to silence, a 503 or throttling
	refs       *Refs
	asked      map[ID]bool    // commits that have arrived with their trees, or that the remote lacks
	trees      map[ID]filter  // with which each has been fetched by its id
	history    []filter       // with which all history has been fetched
	ancestry   map[[2]ID]bool // the last answer of IsAncestor, by its arguments
	unfiltered bool           // files have come that were not asked for
	lfs        lfsState
}

// A fallback says what follows if a request is refused.
type fallback int

const (
	mayBroaden   fallback = iota // the caller asks for more
	lastFiltered                 // the next back end is tried, and then the caller asks for more
	lastResort                   // the next back end is tried, and then the remote has failed
)

// try runs op on the first back end that can serve the remote.
func (r *Repo) try(ctx context.Context, after fallback, op func(backend) error) error {
	if r.broken != nil {
		return r.client.secrets.redact(r.broken)
	}
	if err := cmp.Or(r.client.allow(r.remote), r.client.checkSettings(ctx)); err != nil {
		return err
	}
	if r.backends == nil {
		if r.backends = r.client.backends(ctx, r); r.backends == nil {
			return diag.New(diag.Offline, "%s is needed, but --offline forbids the network", r.remote).
				WithHint("run it without --offline: the cache holds locked skills, but not a repository's versions")
		}
	}
	defer r.client.Progress.Fetching(r.remote)()
	err := op(r.backends[0])
	if len(r.backends) > 1 && ctx.Err() == nil && (errors.Is(err, errUnsupported) || after != mayBroaden && errors.Is(err, errRefused)) {
		r.backends, r.abandoned = r.backends[1:], err
		err = op(r.backends[0])
	}
	switch {
	case err == nil:
		r.abandoned = nil
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errRefused) && after != lastResort:
		return err
	}
	return r.client.secrets.redact(r.explain(err))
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
	}
	r.broken, r.overloaded = describeFailure(r.remote, err, r.abandoned), isTransient(err, busy) || isTransient(err, throttled)
	return r.broken
}

// noteRedirect records where a redirect leads. It warns, once, if the repository
// has a new path. Many hosts redirect only to add ".git" or to switch to HTTPS.
func (r *Repo) noteRedirect(from, to *url.URL) {
	r.location = to
	name := func(u *url.URL) string { return strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), ".git") }
	if r.moved || r.client.Warn == nil || strings.EqualFold(name(from), name(to)) {
		return
	}
	r.moved = true
	r.client.Warn(diag.New(diag.Warning, "%s has been renamed or moved to %s", r.remote, baseURL(to)).
		WithHint("use the new address in skills.json; the old one works only until someone else takes it"))
}

func (r *Repo) close() error {
	if r.conn != nil {
		r.conn.close()
	}
	if s := r.store.Load(); s != nil {
		return s.file.Close()
	}
	return nil
}
