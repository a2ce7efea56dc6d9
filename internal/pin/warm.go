package pin

import (
	"context"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// warm fetches what the search will ask for first, all repositories at once
// and in few requests each. The search meets any error again, in its turn.
func (r *Resolver) warm(ctx context.Context, roots []need) {
	roots = slices.DeleteFunc(slices.Clone(roots), func(n need) bool {
		return r.library.IsFolder(n.Req.source) || r.Policy[n.Name] == Freeze ||
			r.Policy[n.Name] != Move && slices.ContainsFunc(r.locked[n.Name], func(c *candidate) bool { return r.wasLockedFor(n.Req, c) })
	})
	ByRepo(roots, func(n need) manifest.Location { return n.Req.source.Location }, func(location manifest.Location, group []need) {
		commits := map[git.ID]bool{}
		for _, n := range group {
			for _, id := range r.likelyCommits(ctx, n.Req) {
				commits[id] = true
			}
		}
		if r.library.Repo(location).Prefetch(ctx, slices.Collect(maps.Keys(commits)), false) != nil {
			return
		}
		for _, n := range group {
			_, _ = r.first(ctx, n.Req)
		}
	})
}

// likelyCommits returns the commit that req most likely leads to and, if
// that is wanted, the latest release, unless they are locked already.
func (r *Resolver) likelyCommits(ctx context.Context, req requirement) []git.ID {
	var ids []git.ID
	if req.source.Version == "" && req.source.Page == "" && r.Seeds[req.name] == nil {
		if id, err := r.library.Repo(req.source.Location).Resolve(ctx, req.source.Ref); err == nil {
			ids = append(ids, id)
		}
	}
	ranges := []string{req.source.Version}
	if r.WantsLatest && r.Policy[req.name] == Move && req.source.Version+req.source.Ref != "" {
		ranges = append(ranges, manifest.Latest)
	}
	for _, version := range slices.DeleteFunc(ranges, func(v string) bool { return v == "" }) {
		if tags, _ := r.matchingTags(ctx, req, version); len(tags) > 0 {
			ids = append(ids, tags[0].Commit)
		}
	}
	return slices.DeleteFunc(ids, func(id git.ID) bool {
		return slices.ContainsFunc(r.locked[req.name], func(c *candidate) bool { return c.Commit == string(id) })
	})
}
