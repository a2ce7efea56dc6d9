package ops

import (
	"context"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// HasCommits reports whether u goes from one commit of a repository to another.
func (u Updated) HasCommits() bool {
	return u.Old != nil && u.New != nil && u.Old.Commit != "" && u.New.Commit != "" && u.Old.Commit != u.New.Commit && u.Old.Source.Same(u.New.Source)
}

// Logs returns, by name, the commits behind each update that has any.
func Logs(ctx context.Context, w *Workspace, updates []Updated) map[string]source.Log {
	var mu sync.Mutex
	logs := map[string]source.Log{}
	updates = slices.DeleteFunc(slices.Clone(updates), func(u Updated) bool { return !u.HasCommits() })
	// A marketplace's pin does not matter here, so the location alone names the source.
	sourceOf := func(u Updated) source.Source {
		return w.fetcher.Sources.Of(lockfile.Entry{Source: u.New.Source, Commit: u.New.Commit})
	}
	source.ForEach(updates, sourceOf, func(src source.Source, group []Updated) {
		logger, ok := src.(source.Logger)
		if !ok {
			return
		}
		spans := make([]source.Span, len(group))
		for i, u := range group {
			spans[i] = source.Span{From: source.ID(u.Old.Commit), To: source.ID(u.New.Commit), Paths: []string{u.Old.Path, u.New.Path}}
		}
		found := logger.Logs(ctx, spans)
		mu.Lock()
		defer mu.Unlock()
		for i, u := range group {
			logs[u.Name] = found[i]
		}
	})
	return logs
}
