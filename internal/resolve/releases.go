package resolve

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// releasesOf lists the releases of the skill that req names, highest first.
func (r *Resolver) releasesOf(ctx context.Context, req requirement) ([]source.Revision, error) {
	all, err := req.src.Releases(ctx)
	if err != nil {
		return nil, err
	}
	dir, name := cmp.Or(req.spec.Path, r.knownPath(req.name)), cmp.Or(req.spec.Skill, req.name)
	old := r.followable(req)
	if old != nil {
		dir, name = old.Path, cmp.Or(old.UpstreamName, name)
	}
	releases, own := all.Of(name, dir, path.Base(dir))
	if own || old != nil || !all.HasFamilies() {
		return releases, nil
	}
	// The skill's own releases may go by its path or another name. The default
	// branch can tell those.
	head, _ := req.src.Stat(ctx, "")
	if head.ID == "" {
		return releases, nil
	}
	snapshot, err := req.src.Open(ctx, head.ID)
	if err != nil {
		return nil, err
	}
	found, err := r.locate(ctx, req, snapshot)
	if err == nil {
		releases, _ = all.Of(found.Label(), found.Folder, found.Path)
	} else if !isAbsent(err) && diag.CodeOf(err) != diag.ChoiceNeeded {
		return nil, err
	}
	return releases, nil
}

// matchingReleases returns the releases in a range, highest first, or an error if there are none.
func (r *Resolver) matchingReleases(ctx context.Context, req requirement, versions string) ([]source.Revision, error) {
	releases, err := r.releasesOf(ctx, req)
	if err != nil {
		return nil, err
	}
	return inRange(releases, req.spec.Location, versions)
}

func inRange(releases []source.Revision, location manifest.Location, versions string) ([]source.Revision, error) {
	allowed, err := manifest.ParseRange(versions)
	if err != nil {
		return nil, err
	}
	matching := slices.DeleteFunc(slices.Clone(releases), func(rev source.Revision) bool { return !allowed.Check(rev.Version) })
	if len(matching) > 0 {
		return matching, nil
	}
	none := diag.New(diag.NoVersion, "no release of %s matches %s", location.Short(), versions)
	if len(releases) == 0 {
		return nil, none.WithDetails("it has no version tags, such as v1.2.0").WithHint("leave the range out to follow the default branch, or name a ref after #")
	}
	return nil, none.WithDetails("it has: "+labels(releases)).WithHint("use a range that one of those meets, such as ^%s", releases[0].Version)
}

func labels(releases []source.Revision) string {
	var names []string
	for _, rev := range releases {
		names = append(names, rev.Label)
	}
	return diag.Abridge(names, 40)
}

func idsOf(releases []source.Revision) []source.ID {
	var ids []source.ID
	for _, rev := range releases {
		ids = append(ids, rev.ID)
	}
	return ids
}

// inReleases yields the skill at each release in req's range that has it.
func (r *Resolver) inReleases(ctx context.Context, req requirement, yield func(*candidate, error) bool) {
	releases, err := r.matchingReleases(ctx, req, req.spec.Version)
	if err == nil {
		releases, err = r.skipRefused(ctx, req, releases)
	}
	if err != nil {
		if isAbsent(err) {
			r.noteGone(req.name, err)
		}
		yield(nil, err)
		return
	}
	var missing error // from the highest release that lacks the skill
	yielded, fetched := false, 1
	for i, rev := range releases {
		// After one miss more are likely, so each batch is larger than the last.
		if i >= fetched && missing != nil && !yielded {
			fetched = min(len(releases), 4*(i+1))
			_ = source.Prefetch(ctx, req.src, idsOf(releases[i:fetched]), true) // at meets any error again
		}
		c, err := r.at(ctx, req, rev)
		if diag.CodeOf(err) == diag.SkillNotFound {
			if old := r.followable(req); missing == nil && old != nil && compareVersions(rev.Version.String(), old.Version) >= 0 {
				r.noteGone(req.name, fmt.Errorf("as of %s, %w", rev.Label, err))
			}
			missing = cmp.Or(missing, err)
			continue
		}
		if yielded = true; !yield(c, err) {
			return
		}
	}
	if !yielded {
		err := diag.About("in the releases that match "+req.spec.Version, missing)
		err.Skills, err.Details = nil, append(slices.Clone(err.Details), "searched: "+labels(releases))
		yield(nil, err)
	}
}

// Latest returns the highest stable release that has a locked skill. It returns
// nil if none is as high as the locked version.
func (r *Resolver) Latest(ctx context.Context, pin lockfile.Pin) (*semver.Version, error) {
	return r.latest(ctx, pin, func(_ context.Context, _ requirement, all []source.Revision) ([]source.Revision, error) {
		return all, nil
	})
}

// LatestAllowed is Latest among the releases that the rules allow.
func (r *Resolver) LatestAllowed(ctx context.Context, pin lockfile.Pin) (*semver.Version, error) {
	return r.latest(ctx, pin, r.skipRefused)
}

func (r *Resolver) latest(ctx context.Context, pin lockfile.Pin, narrow func(context.Context, requirement, []source.Revision) ([]source.Revision, error)) (*semver.Version, error) {
	req := r.require(direct, pin.Name, manifest.Source{Location: pin.Source, Version: manifest.Latest})
	locked := source.ID(pin.Commit)
	releases, err := r.matchingReleases(ctx, req, manifest.Latest)
	if isAbsent(err) {
		return nil, nil
	}
	if err == nil && releases[0].ID != locked {
		releases, err = withoutInherited(ctx, req.src, locked, releases)
	}
	if err != nil {
		return nil, err
	}
	releases, _ = narrow(ctx, req, releases) // if it leaves none, there is no latest
	for _, rev := range releases {
		if compareVersions(rev.Version.String(), pin.Version) < 0 {
			break
		}
		if rev.ID == locked {
			return rev.Version, nil
		}
		snapshot, err := req.src.Open(ctx, rev.ID)
		if err == nil && !snapshot.Has(pin.Path) {
			_, err = r.locate(ctx, req, snapshot)
		}
		if err == nil {
			return rev.Version, nil
		} else if !isAbsent(err) {
			return nil, err
		}
	}
	return nil, nil
}

// withoutInherited drops the releases that a fork inherited from another
// project. It assumes a fork if the highest release is older than the locked
// revision and is not on the default branch. Only releases on that branch then count.
func withoutInherited(ctx context.Context, src source.Source, locked source.ID, releases []source.Revision) ([]source.Revision, error) {
	historian, ok := src.(source.Historian)
	if !ok {
		return releases, nil
	}
	highest, err := src.Open(ctx, releases[0].ID)
	if err != nil {
		return nil, err
	}
	if pinned, err := src.Open(ctx, locked); err != nil || !highest.Time().Before(pinned.Time()) {
		return releases, ctx.Err()
	}
	head, err := src.Stat(ctx, "")
	if isAbsent(err) {
		return releases, nil
	} else if err != nil {
		return nil, err
	}
	if onBranch, err := historian.IsAncestor(ctx, highest.ID(), head.ID); onBranch || err != nil {
		return releases, err
	}
	history, err := historian.History(ctx, head.ID, false)
	return slices.DeleteFunc(releases, func(rev source.Revision) bool { return !slices.Contains(history, rev.ID) }), err
}
