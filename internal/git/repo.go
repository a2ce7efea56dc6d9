package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillpm/skillpm/internal/fail"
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

type request struct {
	wants   []ID
	haves   []ID // commits to leave out, with all behind them
	filter  filter
	shallow bool // leave out the wanted commits' history
}

// A filter says what to leave out. A server may ignore it.
type filter string

const (
	everything  filter = ""
	noBlobs     filter = "blob:none"
	onlyCommits filter = "tree:0"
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

// Refs lists the remote's branches and tags, as they were when first asked.
func (r *Repo) Refs(ctx context.Context) (*Refs, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.loadRefs(ctx)
}

func (r *Repo) loadRefs(ctx context.Context) (*Refs, error) {
	if r.refs != nil {
		return r.refs, nil
	}
	err := r.try(ctx, true, func(b backend) error {
		refs, err := b.refs(ctx)
		if err == nil {
			r.refs = refs
		}
		return err
	})
	if err == nil && strings.HasSuffix(r.remote, ".bundle") {
		err = r.peelTags(ctx)
	}
	return r.refs, err
}

// peelTags does for a bundle what a server does itself. A bundle lists an
// annotated tag by the tag's id, and can only be read whole.
func (r *Repo) peelTags(ctx context.Context) error {
	if err := r.fetchHistory(ctx, everything); err != nil {
		r.refs = nil
		return err
	}
	for name, id := range r.refs.Tags {
		for tag, err := r.read(id, plumbing.TagObject); err == nil; tag, err = r.read(id, plumbing.TagObject) {
			line, _, _ := strings.Cut(string(tag), "\n")
			id = ID(strings.TrimPrefix(line, "object "))
		}
		r.refs.Tags[name] = id
	}
	return nil
}

// FetchCommits gets commits and their trees, without files or history.
func (r *Repo) FetchCommits(ctx context.Context, ids ...ID) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	wants := distinct(ids, func(id ID) bool { return r.asked[id] || r.Has(id) && r.hasHistory(noBlobs) })
	err := r.fetch(ctx, request{wants: wants, filter: noBlobs, shallow: true}, false)
	if errors.Is(err, errRefused) {
		err = r.fetchHistory(ctx, noBlobs)
	}
	if err != nil {
		return err
	}
	for _, id := range wants {
		r.asked[id] = true
	}
	return r.require("commit", ids)
}

// FetchTrees gets whole trees by their ids alone, with or without their
// files. It reports false if the server will not serve them so.
func (r *Repo) FetchTrees(ctx context.Context, ids []ID, withFiles bool) (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	req := request{wants: distinct(ids, func(id ID) bool { return r.Has(id) && r.hasHistory(everything) }), filter: noBlobs}
	if withFiles {
		req.filter = everything
	}
	err := r.fetch(ctx, req, false)
	if errors.Is(err, errRefused) {
		return false, nil
	}
	return err == nil, err
}

// FetchBlobs gets files that belong to the given commits.
func (r *Repo) FetchBlobs(ctx context.Context, ids []ID, commits ...ID) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	ids = distinct(ids, r.Has)
	err := r.fetch(ctx, request{wants: ids, filter: noBlobs}, false)
	if errors.Is(err, errRefused) {
		err = r.fetch(ctx, request{wants: slices.Compact(slices.Sorted(slices.Values(commits))), shallow: true}, false)
	}
	if errors.Is(err, errRefused) {
		err = r.fetchHistory(ctx, everything)
	}
	if err != nil {
		return err
	}
	return r.require("file", ids)
}

// FetchHistory gets every commit that a branch or tag reaches, with or
// without its trees.
func (r *Repo) FetchHistory(ctx context.Context, withTrees bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if withTrees {
		return r.fetchHistory(ctx, noBlobs)
	}
	return r.fetchHistory(ctx, onlyCommits)
}

func (r *Repo) fetchHistory(ctx context.Context, f filter) error {
	if r.hasHistory(f) {
		return nil
	}
	refs, err := r.loadRefs(ctx)
	if err != nil {
		return err
	}
	if err := r.fetch(ctx, request{wants: refs.Tips(), filter: f}, true); err != nil {
		return err
	}
	r.history = append(r.history, f)
	return nil
}

func (r *Repo) hasHistory(f filter) bool {
	return slices.ContainsFunc(r.history, func(got filter) bool { return got == f || got == everything || f == onlyCommits })
}

func (r *Repo) fetch(ctx context.Context, req request, lastResort bool) error {
	if len(req.wants) == 0 {
		return nil
	}
	return r.try(ctx, lastResort, func(b backend) error {
		if r.store.Load() == nil {
			dir, err := r.client.Scratch()
			if err != nil {
				return diskError{err}
			}
			s, err := newStore(dir)
			if err != nil {
				return diskError{err}
			}
			r.store.Store(s)
		}
		s := r.store.Load()
		before := s.blobs
		if err := b.fetch(ctx, req, s); err != nil {
			return err
		}
		if (req.shallow || lastResort) && s.blobs > before {
			r.unfiltered = true
		}
		if !lastResort && len(distinct(req.wants, r.Has)) > 0 {
			return errRefused
		}
		return nil
	})
}

// try runs op on the first back end that can serve the remote. If there is
// nothing broader to ask for, a refusal also moves on to the next one.
func (r *Repo) try(ctx context.Context, lastResort bool, op func(backend) error) error {
	if r.broken != nil {
		return r.broken
	}
	if r.backends == nil {
		if r.backends = r.client.backends(ctx, r.remote); r.backends == nil {
			return fail.New(fail.Offline, "%s is needed, but --offline forbids the network", r.remote).
				WithHint("run once without --offline to fill the cache")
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
	switch _, onDisk := errors.AsType[diskError](err); {
	case err == nil, ctx.Err() != nil, errors.Is(err, errRefused) && !lastResort:
		return err
	case onDisk:
		return fail.New(fail.Failed, "cannot store what %s sent: %w", r.remote, err).
			WithHint("free some disk space, or point SKILLPM_CACHE_DIR at another disk")
	case fail.CodeOf(err) == fail.Limit:
		return fmt.Errorf("%s: %w", r.remote, err)
	case fail.CodeOf(err) == fail.Failed:
		err = fail.New(fail.Unreachable, "cannot fetch from %s: %s", r.remote, err.Error()).
			WithHint("check the address and your connection, then try again")
	}
	r.broken = err
	return err
}

// Filters reports whether every commit so far has come without its files, so
// that asking for another is cheap.
func (r *Repo) Filters() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.unfiltered
}

// Has reports whether an object has been fetched.
func (r *Repo) Has(id ID) bool {
	_, ok := r.store.Load().find(id)
	return ok
}

func (r *Repo) require(what string, ids []ID) error {
	if missing := distinct(ids, r.Has); len(missing) > 0 {
		return fail.New(fail.ContentGone, "%s does not have the %s %s", r.remote, what, missing[0].Short())
	}
	return nil
}

// distinct returns each of ids once, less those to skip.
func distinct(ids []ID, skip func(ID) bool) []ID {
	ids = slices.DeleteFunc(slices.Clone(ids), skip)
	slices.Sort(ids)
	return slices.Compact(ids)
}
