package gitsource

import (
	"context"
	"time"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
)

var _ source.Rewinder = (*Repo)(nil)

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
