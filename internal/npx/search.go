package npx

import (
	"context"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
)

// A Search looks through one repository for entries' content.
type Search struct {
	Repo   *source.Repo
	hashes map[git.ID]string // by the folder's tree
}

// AtTip returns where e's ref now has the skill, whatever its content, and
// whether that is e's.
func (s *Search) AtTip(ctx context.Context, e Entry) (place source.Place, matches bool, err error) {
	tip, err := s.Repo.Resolve(ctx, e.Source.Ref)
	if err != nil {
		return place, false, err
	}
	snapshot, err := s.Repo.At(ctx, tip)
	if err != nil {
		return place, false, err
	}
	place = source.Place{Snapshot: snapshot, Path: e.Source.Path}
	if place.Path == "" || !snapshot.Holds(place.Path) {
		listing, err := snapshot.List(ctx)
		if err != nil {
			return source.Place{}, false, err
		}
		found, err := listing.Pick(e.Name)
		if err != nil {
			return source.Place{}, false, err
		}
		place.Path = found.Path
	}
	err = s.hashAll(ctx, []source.Place{place})
	return place, s.matches(e, place), err
}

// InHistory returns every commit that has e's content, newest first, and those
// behind its ref before any other. known is a path at which it may be.
func (s *Search) InHistory(ctx context.Context, e Entry, known string) ([]source.Place, error) {
	commits, err := s.Repo.History(ctx, "", true)
	if err != nil {
		return nil, err
	}
	// The ref may be gone by now, and the content still be on another.
	if tip, err := s.Repo.Resolve(ctx, e.Source.Ref); err == nil {
		behind, _ := s.Repo.History(ctx, tip, true)
		commits = append(behind, commits...)
	}
	var places []source.Place
	seen := map[git.ID]bool{}
	for _, commit := range commits {
		if seen[commit] {
			continue
		}
		seen[commit] = true
		snapshot, err := s.Repo.At(ctx, commit)
		if err != nil {
			return nil, err
		}
		for _, dir := range likelyPaths(snapshot, e, known) {
			places = append(places, source.Place{Snapshot: snapshot, Path: dir})
		}
	}
	// Most installs are recent, so the versions are fetched a few at first, then more and more.
	for done := 0; done < len(places); {
		batch := s.nextBatch(places[done:], max(4, len(s.hashes)))
		if err := s.hashAll(ctx, batch); err != nil {
			return nil, err
		}
		done += len(batch)
		if slices.ContainsFunc(batch, func(p source.Place) bool { return s.matches(e, p) }) {
			break
		}
	}
	return slices.DeleteFunc(places, func(p source.Place) bool { return !s.matches(e, p) }), nil
}

// likelyPaths returns where snapshot may have the skill. A lock that has its
// path is believed.
func likelyPaths(snapshot *source.Snapshot, e Entry, known string) []string {
	if e.Source.Path != "" {
		if snapshot.Holds(e.Source.Path) {
			return []string{e.Source.Path}
		}
		return nil
	}
	paths, _ := snapshot.SkillPaths() // a commit that is past a limit has none
	return slices.DeleteFunc(paths, func(dir string) bool {
		base := path.Base(dir)
		return dir != "." && base != e.Name && base != e.Folder() && base != path.Base(known)
	})
}

// nextBatch returns the first of places, as many as hold n new versions.
func (s *Search) nextBatch(places []source.Place, n int) []source.Place {
	fresh := map[git.ID]bool{}
	for i, p := range places {
		if id := treeOf(p); s.hashes[id] == "" {
			fresh[id] = true
		}
		if len(fresh) > n {
			return places[:i]
		}
	}
	return places
}

func treeOf(p source.Place) git.ID { return p.Snapshot.FolderID(p.Path) }

func (s *Search) matches(e Entry, p source.Place) bool {
	return e.Hash != "" && s.hashes[treeOf(p)] == e.Hash
}

func (s *Search) hashAll(ctx context.Context, places []source.Place) error {
	if s.hashes == nil {
		s.hashes = map[git.ID]string{}
	}
	var fresh []source.Place
	for _, p := range places {
		if _, known := s.hashes[treeOf(p)]; !known {
			fresh, s.hashes[treeOf(p)] = append(fresh, p), ""
		}
	}
	contents, err := s.Repo.RegularFiles(ctx, fresh)
	for i := 0; err == nil && i < len(fresh); i++ {
		s.hashes[treeOf(fresh[i])], err = hash(contents[i])
	}
	return err
}
