package gitsource

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
)

// maxLog is how many of a span's commits are looked at.
const maxLog = 1_000

var (
	errLongLog   = errors.New("only the newest 1,000 commits of the repository were searched")
	errCostlyLog = errors.New("the server cannot send commits without their files")
)

// Logs implements [source.Logger]. It fetches the commits of the history, and then
// the trees of those in the spans. It fetches no file.
func (r *Repo) Logs(ctx context.Context, spans []source.Span) []source.Log {
	logs, between := make([]source.Log, len(spans)), map[[2]source.ID][]git.ID{}
	var err error
	if !r.git.Filters() && !r.git.HasHistory() && !r.location.OnThisMachine() {
		err = errCostlyLog
	}
	var wanted []git.ID
	for i, span := range spans {
		ends := [2]source.ID{span.From, span.To}
		if _, ok := between[ends]; !ok && err == nil {
			between[ends], err = r.git.Between(ctx, git.ID(span.From), git.ID(span.To))
			for _, id := range between[ends][:min(len(between[ends]), maxLog)] {
				commit, _ := r.git.Commit(id) // Between has read it
				wanted = append(append(wanted, id), slices.DeleteFunc(commit.Parents, func(id git.ID) bool { return !r.git.Has(id) })...)
			}
		}
		if len(between[ends]) > maxLog {
			logs[i].Err = errLongLog
		}
	}
	if err == nil {
		err = r.git.FetchCommits(ctx, wanted...)
	}
	for i, span := range spans {
		ids := between[[2]source.ID{span.From, span.To}]
		failure := err
		if err == nil {
			logs[i].Commits, failure = r.touching(ids[:min(len(ids), maxLog)], span.Paths)
		}
		logs[i].Err = cmp.Or(failure, logs[i].Err)
	}
	return logs
}

// touching returns the commits that differ at paths from each of their parents.
func (r *Repo) touching(ids []git.ID, paths []string) (found []source.Commit, _ error) {
	for _, id := range ids {
		commit, now, err := r.idsAt(id, paths)
		isSame := len(commit.Parents) == 0 && slices.Max(append(now, "")) == ""
		for i := 0; i < len(commit.Parents) && err == nil && !isSame; i++ {
			var before []git.ID
			_, before, err = r.idsAt(commit.Parents[i], paths)
			isSame = slices.Equal(before, now)
		}
		if err != nil {
			return found, err
		} else if !isSame {
			found = append(found, source.Commit{ID: source.ID(id), Subject: commit.Subject})
		}
	}
	return found, nil
}

// idsAt returns a commit, and the id of what it has at each path, or "".
func (r *Repo) idsAt(id git.ID, paths []string) (git.Commit, []git.ID, error) {
	commit, err := r.git.Commit(id)
	if err != nil {
		return commit, nil, err
	}
	root, err := r.tree(commit.Tree)
	ids := make([]git.ID, len(paths))
	for i := 0; i < len(paths) && err == nil; i++ {
		if paths[i] == "." {
			ids[i] = root.id
		} else if e, ok := root.find(paths[i]); ok {
			ids[i] = e.ID
		}
	}
	return commit, ids, err
}
