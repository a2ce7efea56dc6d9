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
		_ = r.library.Repo(location).Prefetch(ctx, slices.Collect(maps.Keys(commits)), false)
		for _, n := range group {
			_, _ = r.first(ctx, n.Req)
		}
	})
}

// likelyCommits returns the commit that req most likely leads to and, if
// that is wanted, the latest release, if either is not the locked one.
func (r *Resolver) likelyCommits(ctx context.Context, req requirement) []git.ID {
	var ids []git.ID
	if req.source.Version == "" && req.source.Page == "" && r.Seeds[req.name] == nil {
		if id, err := r.library.Repo(req.source.Location).Resolve(ctx, req.source.Ref); err == nil {
			ids = append(ids, id)
		}
	}
	wantsLatest := r.WantsLatest && r.Policy[req.name] == Move && req.source.Version+req.source.Ref != ""
	for _, version := range []string{req.source.Version, manifest.Latest} {
		if version == "" || version == manifest.Latest && !wantsLatest && version != req.source.Version {
			continue
		}
		if tags, _ := r.matchingTags(ctx, req, version); len(tags) > 0 {
			ids = append(ids, tags[0].Commit)
		}
	}
	old := r.mayFollow(req)
	if old == nil {
		return ids
	}
	ids = slices.DeleteFunc(ids, func(id git.ID) bool { return id == git.ID(old.Commit) })
	if wantsLatest && len(ids) > 0 {
		ids = append(ids, git.ID(old.Commit)) // Latest compares their dates
	}
	return ids
}
