package pin

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// tagsOf lists the releases of the skill that req means.
func (r *Resolver) tagsOf(ctx context.Context, req requirement) ([]source.Tag, error) {
	repo := r.library.Repo(req.source.Location)
	r.mu.Lock()
	dir, name := cmp.Or(req.source.Path, r.hints[req.name]), cmp.Or(req.source.Skill, req.name)
	r.mu.Unlock()
	old := r.mayFollow(req)
	if old != nil {
		dir, name = old.Path, cmp.Or(old.UpstreamName, name)
	}
	tags, own, err := repo.Tags(ctx, name, dir, path.Base(dir))
	if some, _ := repo.HasFamilies(ctx); err != nil || own || old != nil || !some {
		return tags, err
	}
	// Its tags may go by its path or by another name, which the default branch can tell.
	req.source.Version = ""
	if head, err := repo.Head(ctx); err == nil {
		if snapshot, err := repo.At(ctx, head); err != nil {
			return nil, err
		} else if found, err := r.locate(ctx, req, snapshot); err == nil {
			tags, _, _ = repo.Tags(ctx, found.Label(), found.Folder, found.Path)
		} else if !isAbsent(err) && diag.CodeOf(err) != diag.ChoiceNeeded {
			return nil, err
		}
	}
	return tags, nil
}

// matchingTags returns at least one release in the range, highest first.
func (r *Resolver) matchingTags(ctx context.Context, req requirement, version string) ([]source.Tag, error) {
	tags, err := r.tagsOf(ctx, req)
	if err != nil {
		return nil, err
	}
	return inRange(tags, req.source.Location, version)
}

func inRange(tags []source.Tag, location manifest.Location, version string) ([]source.Tag, error) {
	constraints, err := manifest.ParseRange(version)
	if err != nil {
		return nil, err
	}
	matching := slices.DeleteFunc(slices.Clone(tags), func(t source.Tag) bool { return !constraints.Check(t.Version) })
	if len(matching) > 0 {
		return matching, nil
	}
	none := diag.New(diag.NoVersion, "no release of %s matches %s", location.Short(), version)
	if len(tags) == 0 {
		return nil, none.WithDetails("it has no version tags, such as v1.2.0").WithHint("leave the range out to follow the default branch, or name a ref after #")
	}
	return nil, none.WithDetails("it has: "+tagNames(tags)).WithHint("use a range that one of those meets, such as ^%s", tags[0].Version)
}

func tagNames(tags []source.Tag) string {
	var names []string
	for _, t := range tags {
		names = append(names, t.Name)
	}
	return diag.Abridge(names, 40)
}

// releases yields each release in req's range that holds the skill.
func (r *Resolver) releases(ctx context.Context, req requirement, yield func(*candidate, error) bool) {
	tags, err := r.matchingTags(ctx, req, req.source.Version)
	if err != nil {
		if isAbsent(err) {
			r.noteVanished(req.name, err)
		}
		yield(nil, err)
		return
	}
	var lacks error // why the highest does not count
	yielded, fetched := false, 1
	for i, tag := range tags {
		// A search that has missed is likely to miss again, so it fetches further and further ahead.
		if i >= fetched && lacks != nil && !yielded {
			fetched = min(len(tags), 4*(i+1))
			r.prefetch(ctx, req, tags[i:fetched])
		}
		c, err := r.at(ctx, req, tag.Commit, tag)
		if diag.CodeOf(err) == diag.SkillNotFound {
			if old := r.mayFollow(req); lacks == nil && old != nil && compareVersions(tag.Version.String(), old.Version) >= 0 {
				r.noteVanished(req.name, fmt.Errorf("as of %s, %w", tag.Name, err))
			}
			lacks = cmp.Or(lacks, err)
			continue
		}
		yielded = true
		if !yield(c, err) {
			return
		}
	}
	if !yielded {
		err := diag.About(fmt.Sprintf("in the releases that match %s", req.source.Version), lacks)
		err.Skills, err.Details = nil, append(slices.Clone(err.Details), "searched: "+tagNames(tags))
		yield(nil, err)
	}
}

func (r *Resolver) prefetch(ctx context.Context, req requirement, tags []source.Tag) {
	var commits []git.ID
	for _, t := range tags {
		commits = append(commits, t.Commit)
	}
	_ = r.library.Repo(req.source.Location).Prefetch(ctx, commits, true) // the search meets any error again
}
