package pin

import (
	"context"
	"slices"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Latest returns the highest stable release that holds a locked skill, or
// false if none is as high as the locked version.
func (r *Resolver) Latest(ctx context.Context, pin lockfile.Pin) (source.Tag, bool, error) {
	req := requirement{name: pin.Name, source: manifest.Source{Location: pin.Source, Version: manifest.Latest}}
	tags, err := r.matchingTags(ctx, req, manifest.Latest)
	if err == nil && tags[0].Commit != git.ID(pin.Commit) {
		tags, err = r.withoutInherited(ctx, pin, tags)
	}
	for _, tag := range tags {
		if compareVersions(tag.Version.String(), pin.Version) < 0 {
			break
		}
		if tag.Commit == git.ID(pin.Commit) {
			return tag, true, nil
		}
		snapshot, err := r.library.Repo(pin.Source).At(ctx, tag.Commit)
		if err == nil && !snapshot.Holds(pin.Path) {
			_, err = r.locate(ctx, req, snapshot)
		}
		if !isAbsent(err) {
			return tag, err == nil, err
		}
	}
	if isAbsent(err) {
		err = nil
	}
	return source.Tag{}, false, err
}

// withoutInherited drops the tags that a fork has from another project. The
// sign of those is a highest tag that is older than the locked release, and
// that the default branch does not descend from.
func (r *Resolver) withoutInherited(ctx context.Context, pin lockfile.Pin, tags []source.Tag) ([]source.Tag, error) {
	repo := r.library.Repo(pin.Source)
	highest, err := repo.At(ctx, tags[0].Commit)
	if err != nil {
		return nil, err
	}
	if locked, err := repo.At(ctx, git.ID(pin.Commit)); err != nil || !highest.Time.Before(locked.Time) {
		return tags, ctx.Err()
	}
	head, err := repo.Head(ctx)
	if err != nil {
		return tags, err
	}
	if behind, err := repo.IsAncestor(ctx, highest.Commit, head); behind || err != nil {
		return tags, err
	}
	history, err := repo.History(ctx, head, false)
	return slices.DeleteFunc(tags, func(t source.Tag) bool { return !slices.Contains(history, t.Commit) }), err
}
