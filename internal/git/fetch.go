package git

import (
	"context"
	"errors"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
)

type request struct {
	wants   []ID
	haves   []ID // commits to leave out, with all behind them
	filter  filter
	shallow bool // leave out the wanted commits' history
	scope   scope
}

// A scope says how a request compares with what `git clone` asks for. The
// narrower it is, the likelier a server is to refuse it.
type scope int

const (
	partOfCommit scope = iota // trees or files by their ids
	wholeCommits
	allHistory
)

// A filter says what to leave out. A server may ignore it.
type filter string

const (
	everything  filter = ""
	noBlobs     filter = "blob:none"
	onlyCommits filter = "tree:0"
)

// FetchCommits gets commits and their trees, without files or history.
func (r *Repo) FetchCommits(ctx context.Context, ids ...ID) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	wants := distinct(ids, func(id ID) bool { return r.asked[id] || r.Has(id) && r.hasHistory(noBlobs) })
	err := r.fetch(ctx, request{wants: wants, filter: noBlobs, shallow: true, scope: wholeCommits}, mayBroaden)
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
	req := request{filter: noBlobs}
	if withFiles {
		req.filter = everything
	}
	req.wants = distinct(ids, func(id ID) bool {
		got, ok := r.trees[id]
		return ok && (got == everything || !withFiles) || r.Has(id) && r.hasHistory(everything)
	})
	err := r.fetch(ctx, req, mayBroaden)
	if errors.Is(err, errRefused) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	for _, id := range req.wants {
		r.trees[id] = req.filter
	}
	return true, nil
}

// FetchBlobs gets files that belong to the given commits.
func (r *Repo) FetchBlobs(ctx context.Context, ids []ID, commits ...ID) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	ids = distinct(ids, r.Has)
	err := r.fetch(ctx, request{wants: ids, filter: noBlobs}, mayBroaden)
	if errors.Is(err, errRefused) {
		err = r.fetch(ctx, request{wants: slices.Compact(slices.Sorted(slices.Values(commits))), shallow: true, scope: wholeCommits}, mayBroaden)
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
	after := lastFiltered
	if f == everything {
		after = lastResort
	}
	if err := r.fetch(ctx, request{wants: refs.Tips(), filter: f, scope: allHistory}, after); errors.Is(err, errRefused) {
		return r.fetchHistory(ctx, everything)
	} else if err != nil {
		return err
	}
	r.history = append(r.history, f)
	return nil
}

// hasHistory reports whether all history has been fetched with f, or with a
// filter that leaves out less.
func (r *Repo) hasHistory(f filter) bool {
	return slices.ContainsFunc(r.history, func(got filter) bool { return got == f || got == everything || f == onlyCommits })
}

// fetch returns errRefused if the caller should ask for something broader,
// which it cannot do as a last resort.
func (r *Repo) fetch(ctx context.Context, req request, after fallback) error {
	if len(req.wants) == 0 {
		return nil
	}
	return r.try(ctx, after, func(b backend) error {
		s, err := r.openStore()
		if err != nil {
			return diskError{err}
		}
		before := s.blobs
		sent := req
		if r.refs != nil {
			sent.wants, _ = r.refs.asListed(req.wants)
		}
		if err := b.fetch(ctx, sent, s); err != nil {
			return err
		}
		if req.scope != partOfCommit && s.blobs > before {
			r.unfiltered = true
		}
		if req.scope != allHistory && len(distinct(req.wants, r.Has)) > 0 {
			return errRefused
		}
		return nil
	})
}

func (r *Repo) openStore() (*store, error) {
	if s := r.store.Load(); s != nil {
		return s, nil
	}
	dir, err := r.client.Scratch()
	if err != nil {
		return nil, err
	}
	s, err := newStore(dir)
	r.store.Store(s)
	return s, err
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
		return diag.New(diag.ContentGone, "%s does not have the %s %s", r.remote, what, missing[0].Short()).
			WithHint("check the id; upstream may also have rewritten its history")
	}
	return nil
}

// distinct returns ids sorted and without duplicates, leaving out those for
// which skip is true.
func distinct(ids []ID, skip func(ID) bool) []ID {
	ids = slices.DeleteFunc(slices.Clone(ids), skip)
	slices.Sort(ids)
	return slices.Compact(ids)
}
