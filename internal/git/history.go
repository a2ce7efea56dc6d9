package git

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
)

// IsAncestor reports whether commit is the commit of, or one of its ancestors.
// Over protocol v2, the first question takes one small request. A second one
// fetches every commit if the server can filter, so that later ones need no
// request. Without v2, the first question fetches every commit.
func (r *Repo) IsAncestor(ctx context.Context, commit, of ID) (bool, error) {
	if commit == of {
		return true, nil
	}
	if is, err := r.askAncestry(ctx, commit, of); !errors.Is(err, errRefused) {
		return is, err
	}
	behind, err := r.Ancestors(ctx, of)
	return slices.Contains(behind, commit), err
}

func (r *Repo) askAncestry(ctx context.Context, commit, of ID) (is bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if is, ok := r.ancestry[[2]ID{commit, of}]; ok {
		return is, nil
	} else if r.hasHistory(onlyCommits) || len(r.ancestry) > 0 && r.refs != nil && !r.unfiltered {
		return false, errRefused
	}
	err = r.try(ctx, mayBroaden, func(b backend) (err error) {
		is, err = b.isAncestor(ctx, commit, of)
		return err
	})
	if err == nil {
		r.ancestry = map[[2]ID]bool{{commit, of}: is}
	}
	return is, err
}

// HasHistory reports whether every commit has been fetched.
func (r *Repo) HasHistory() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.hasHistory(onlyCommits)
}

// Between lists the commits that to has and from lacks, newest first.
func (r *Repo) Between(ctx context.Context, from, to ID) ([]ID, error) {
	old, err := r.Ancestors(ctx, from)
	if err = cmp.Or(err, r.require("commit", []ID{from})); err != nil {
		return nil, err
	}
	isOld := map[ID]bool{}
	for _, id := range old {
		isOld[id] = true
	}
	all, err := r.Ancestors(ctx, to)
	return slices.DeleteFunc(all, func(id ID) bool { return isOld[id] }), err
}

// Ancestors lists tips and all the commits behind them, newest first.
func (r *Repo) Ancestors(ctx context.Context, tips ...ID) ([]ID, error) {
	if err := r.FetchHistory(ctx, false); err != nil {
		return nil, err
	}
	var found []ID
	times := map[ID]int64{}
	for queue := slices.Clone(tips); len(queue) > 0; queue = queue[1:] {
		if _, seen := times[queue[0]]; seen {
			continue
		}
		// A tag may name a tree, and a shallow remote's history just ends.
		if commit, err := r.Commit(queue[0]); err == nil {
			times[queue[0]] = commit.Time.Unix()
			found = append(found, queue[0])
			queue = append(queue, commit.Parents...)
		}
	}
	slices.SortStableFunc(found, func(a, b ID) int { return cmp.Compare(times[b], times[a]) })
	return found, nil
}

// Resolve returns the commit that a branch, a tag, or a whole or abbreviated
// commit id names. It reports false if there is not exactly one.
func (r *Repo) Resolve(ctx context.Context, name string) (ID, bool, error) {
	digits := strings.ToLower(name)
	if id := ID(digits); id.Valid() {
		return id, true, nil
	}
	refs, err := r.Refs(ctx)
	if err != nil {
		return "", false, err
	}
	if id, ok := refs.Lookup(name); ok || len(digits) < 7 || !isHex(digits) {
		return id, ok, nil
	}
	commits, err := r.Ancestors(ctx, refs.Tips()...)
	commits = slices.DeleteFunc(commits, func(id ID) bool { return !strings.HasPrefix(string(id), digits) })
	if len(commits) != 1 {
		return "", false, err
	}
	return commits[0], true, nil
}
