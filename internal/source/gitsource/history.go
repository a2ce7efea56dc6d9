package gitsource

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
)

// History implements [source.Historian].
func (r *Repo) History(ctx context.Context, tip source.ID, forOpening bool) ([]source.ID, error) {
	refs, err := r.git.Refs(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.git.FetchHistory(ctx, forOpening); err != nil {
		return nil, err
	}
	tips := []git.ID{git.ID(tip)}
	if tip == "" {
		tips = refs.Tips()
	}
	commits, err := r.git.Ancestors(ctx, tips...)
	return convert[source.ID](commits), err
}

// IsAncestor implements [source.Historian].
func (r *Repo) IsAncestor(ctx context.Context, id, tip source.ID) (bool, error) {
	return r.git.IsAncestor(ctx, git.ID(id), git.ID(tip))
}

// HasCheapHistory reports whether the server has left files out when asked to.
func (r *Repo) HasCheapHistory() bool { return r.git.Filters() }

// LastChange implements [source.Dater]. It follows the commits as
// `git log -1 -- DIR` does.
func (r *Repo) LastChange(ctx context.Context, tip source.ID, dir string) (source.ID, error) {
	if err := r.git.FetchHistory(ctx, true); err != nil {
		return "", err
	}
	id := git.ID(tip)
	folder, parents, err := r.folderAt(id, dir)
	for err == nil && len(parents) > 0 && ctx.Err() == nil {
		before, next, readErr := r.folderAt(parents[0], dir)
		err = readErr
		if before == folder {
			id, parents = parents[0], next
		} else {
			parents = parents[1:]
		}
	}
	if err != nil {
		return "", err
	}
	return source.ID(id), ctx.Err()
}

// folderAt returns the id of dir in a commit, or "", and the commit's parents.
// It reads only the trees on the way to dir.
func (r *Repo) folderAt(id git.ID, dir string) (folder git.ID, parents []git.ID, _ error) {
	commit, err := r.git.Commit(id)
	if err != nil {
		return "", nil, err
	}
	folder = commit.Tree
	if dir == "." {
		return folder, commit.Parents, nil
	}
	for name := range strings.SplitSeq(dir, "/") {
		entries, err := r.git.Tree(folder)
		i := slices.IndexFunc(entries, func(e git.Entry) bool { return e.Name == name && e.Mode == filemode.Dir })
		if i < 0 {
			return "", commit.Parents, err
		}
		folder = entries[i].ID
	}
	return folder, commit.Parents, nil
}

// Rewind implements [source.Rewinder]. It follows first parents, because the
// commits of a merged branch are older than their arrival on this one.
func (r *Repo) Rewind(ctx context.Context, tip source.ID, until time.Time, stop func(source.ID) bool) (source.ID, error) {
	if err := r.git.FetchHistory(ctx, false); err != nil {
		return "", err
	}
	for id := git.ID(tip); ; {
		commit, missing := r.git.Commit(id)
		switch {
		case missing != nil:
			return "", ctx.Err() // a shallow remote's history just ends
		case !commit.Time.After(until) || stop(source.ID(id)):
			return source.ID(id), nil
		case len(commit.Parents) == 0:
			return "", nil
		}
		id = commit.Parents[0]
	}
}
