package npx

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/source/gitsource"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Match is an entry, traced to its source.
type Match struct {
	Entry // with the Source that the manifest should have

	Skill     source.Skill
	Revisions []source.ID // those that have the skill at Source.Path, best first
	Exact     bool        // they have the content that was installed, not just the current one
	LostRef   string      // the entry's ref, if upstream no longer has it
	Err       error
}

// Trace finds the content of each entry that has no error yet, in all sources
// at once. installDir is the absolute path of InstallDir.
func Trace(ctx context.Context, sources source.Opener, root, installDir string, matches []*Match) {
	matches = slices.DeleteFunc(slices.Clone(matches), func(m *Match) bool { return m.Err != nil })
	source.ForEach(matches, func(m *Match) source.Source { return sources(m.Source) }, func(src source.Source, group []*Match) {
		if repo, ok := src.(*gitsource.Repo); ok {
			(&search{repo: repo}).trace(ctx, installDir, group)
			return
		}
		for _, m := range group {
			if src.Versioned() {
				m.Err = m.traceInCurrent(ctx, src)
			} else {
				m.Err = m.traceInFolder(ctx, src, root)
			}
		}
	})
}

// traceInCurrent compares the entry with all that a source without history has: its current files.
func (m *Match) traceInCurrent(ctx context.Context, src source.Source) error {
	current, err := src.Open(ctx, source.Current)
	if err != nil {
		return err
	}
	listing, err := current.List(ctx)
	if err != nil {
		return err
	}
	if m.Skill, err = listing.Pick(m.Name); err != nil {
		return err
	}
	got := src.Fetch(ctx, []source.Request{{Path: m.Skill.Path}})[0]
	if got.Err != nil {
		return got.Err
	}
	sum, err := hash(got.Files)
	m.Exact = sum == m.Hash
	return err
}

func (m *Match) traceInFolder(ctx context.Context, src source.Source, root string) error {
	folder, err := src.Open(ctx, "")
	if diag.CodeOf(err) == diag.InvalidSource {
		return diag.New(diag.InvalidSource, "%w", err).
			WithHint("if it is your own skill, its entry pins nothing: delete that and its copy in %s, then run `skillpm install`", InstallDir)
	} else if err != nil {
		return err
	}
	if m.Skill, err = folder.Skill(ctx, cmp.Or(m.Source.Path, ".")); err != nil {
		listing, err := folder.List(ctx)
		if err == nil {
			m.Skill, err = listing.Pick(m.Name)
		}
		if err != nil {
			return err
		}
	}
	dir := filepath.Join(paths.Real(m.Source.Location.Abs(root)), m.Skill.Path)
	rel, err := filepath.Rel(root, dir)
	if err != nil {
		return err
	}
	m.Source = manifest.Source{Location: manifest.Location(".").Join(filepath.ToSlash(rel))}
	m.Exact, err = m.isIn(dir)
	return err
}

// trace looks at the tip of each entry's ref, and then through the history.
func (s *search) trace(ctx context.Context, installDir string, group []*Match) {
	tips, allCurrent := make([]gitsource.Place, len(group)), true
	for i, m := range group {
		tips[i], m.Exact, m.Err = s.atTip(ctx, m.Entry)
		if diag.CodeOf(m.Err) == diag.RefNotFound && m.Source.Ref != "" {
			m.LostRef, m.Source.Ref = m.Source.Ref, ""
			tips[i], m.Exact, m.Err = s.atTip(ctx, m.Entry)
		}
		allCurrent = allCurrent && m.Exact && !hasOutsideLinks(ctx, tips[i])
	}
	for i, m := range group {
		places := tips[i : i+1]
		// Even a current skill may need an older commit, to agree with a sibling that is behind.
		isGone := slices.Contains([]diag.Code{diag.SkillNotFound, diag.RefNotFound, diag.ChoiceNeeded}, diag.CodeOf(m.Err))
		if !allCurrent && (m.Err == nil || isGone) {
			if found, err := s.inHistory(ctx, m.Entry, tips[i].Path); err != nil || len(found) > 0 {
				places, m.Exact, m.Err = found, true, err
			}
		}
		if m.Err != nil {
			continue
		}
		places = s.likeInstalled(ctx, places, filepath.Join(installDir, m.Folder()))
		m.Source.Path = places[0].Path
		for _, p := range places {
			if p.Path == m.Source.Path {
				m.Revisions = append(m.Revisions, p.Snapshot.ID())
			}
		}
		m.Skill, m.Err = places[0].Snapshot.Skill(ctx, m.Source.Path)
	}
}

// A search looks through one repository for entries' content.
type search struct {
	repo   *gitsource.Repo
	hashes map[source.ID]string // by the folder's tree
}

// atTip finds the skill at the tip of e's ref, and reports whether it has e's content.
func (s *search) atTip(ctx context.Context, e Entry) (place gitsource.Place, matches bool, err error) {
	tip, err := s.repo.Stat(ctx, e.Source.Ref)
	if err != nil {
		return place, false, err
	}
	snapshot, err := s.repo.At(ctx, tip.ID)
	if err != nil {
		return place, false, err
	}
	place = gitsource.Place{Snapshot: snapshot, Path: e.Source.Path}
	if place.Path == "" || !snapshot.Has(place.Path) {
		listing, err := snapshot.List(ctx)
		if err != nil {
			return gitsource.Place{}, false, err
		}
		found, err := listing.Pick(e.Name)
		if err != nil {
			return gitsource.Place{}, false, err
		}
		place.Path = found.Path
	}
	err = s.hashAll(ctx, e, []gitsource.Place{place})
	return place, s.matches(e, place), err
}

// inHistory returns every commit that has e's content, newest first. Commits on
// e's ref come before the others. known is a path at which the skill may be.
func (s *search) inHistory(ctx context.Context, e Entry, known string) ([]gitsource.Place, error) {
	commits, err := s.repo.History(ctx, "", true)
	if err != nil {
		return nil, err
	}
	// The ref may have been deleted, while another ref still has the content.
	if tip, err := s.repo.Stat(ctx, e.Source.Ref); err == nil {
		behind, _ := s.repo.History(ctx, tip.ID, true)
		commits = append(behind, commits...)
	}
	var places []gitsource.Place
	seen := map[source.ID]bool{}
	for _, commit := range commits {
		if seen[commit] {
			continue
		}
		seen[commit] = true
		snapshot, err := s.repo.At(ctx, commit)
		if err != nil {
			return nil, err
		}
		for _, dir := range likelyPaths(snapshot, e, known) {
			places = append(places, gitsource.Place{Snapshot: snapshot, Path: dir})
		}
	}
	// Most installs are recent, so the versions are fetched a few at first, then more and more.
	for done := 0; done < len(places); {
		batch := s.nextBatch(places[done:], max(4, len(s.hashes)))
		if err := s.hashAll(ctx, e, batch); err != nil {
			return nil, err
		}
		done += len(batch)
		if slices.ContainsFunc(batch, func(p gitsource.Place) bool { return s.matches(e, p) }) {
			break
		}
	}
	return slices.DeleteFunc(places, func(p gitsource.Place) bool { return !s.matches(e, p) }), nil
}

// likelyPaths returns where snapshot may have the skill: at e's path or, if e
// has none, in any folder with a matching name.
func likelyPaths(snapshot *gitsource.Snapshot, e Entry, known string) []string {
	if e.Source.Path != "" {
		if snapshot.Has(e.Source.Path) {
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

// nextBatch returns the longest start of places with at most n versions not yet hashed.
func (s *search) nextBatch(places []gitsource.Place, n int) []gitsource.Place {
	fresh := map[source.ID]bool{}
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

func treeOf(p gitsource.Place) source.ID { return source.ID(p.Snapshot.FolderID(p.Path)) }

func (s *search) matches(e Entry, p gitsource.Place) bool {
	return e.Hash != "" && s.hashes[treeOf(p)] == e.Hash
}

// hashAll hashes each place that is new. The other tool may have installed Git
// LFS pointers or the real files, so if no place has e's content with its
// pointers, they are hashed again with the files.
func (s *search) hashAll(ctx context.Context, e Entry, places []gitsource.Place) error {
	if s.hashes == nil {
		s.hashes = map[source.ID]string{}
	}
	var fresh []gitsource.Place
	for _, p := range places {
		if _, known := s.hashes[treeOf(p)]; !known {
			fresh, s.hashes[treeOf(p)] = append(fresh, p), ""
		}
	}
	contents, err := s.repo.RegularFiles(ctx, fresh)
	for i := 0; err == nil && i < len(fresh); i++ {
		s.hashes[treeOf(fresh[i])], err = hash(contents[i])
	}
	if err != nil || e.Hash == "" || slices.ContainsFunc(places, func(p gitsource.Place) bool { return s.matches(e, p) }) {
		return err
	}
	for i, files := range s.repo.WithLFSFiles(ctx, fresh, contents) {
		if files != nil && err == nil {
			s.hashes[treeOf(fresh[i])], err = hash(files)
		}
	}
	return err
}

// hasOutsideLinks reports whether the skill at p has a symlink that leaves its
// folder. The hash skips symlinks, so it says nothing of such a target.
func hasOutsideLinks(ctx context.Context, p gitsource.Place) bool {
	id, err := p.Snapshot.ContentID(ctx, p.Path)
	return err == nil && id == ""
}

// likeInstalled narrows places, which all have one hash, to those whose
// symlinks lead to what the folder dir holds. If none does, it returns them all.
func (s *search) likeInstalled(ctx context.Context, places []gitsource.Place, dir string) []gitsource.Place {
	if !hasOutsideLinks(ctx, places[0]) {
		return places
	}
	var wants []source.Request
	for _, p := range places {
		wants = append(wants, source.Request{Revision: p.Snapshot.ID(), Path: p.Path})
	}
	differs := func(f skill.File) bool {
		installed, missing := os.ReadFile(filepath.Join(dir, f.Path))
		upstream, err := f.Bytes()
		return missing == nil && (err != nil || !bytes.Equal(installed, upstream))
	}
	var alike []gitsource.Place
	for i, content := range s.repo.Fetch(ctx, wants) {
		if content.Err == nil && !slices.ContainsFunc(content.Files, differs) {
			alike = append(alike, places[i])
		}
	}
	if len(alike) == 0 {
		return places
	}
	return alike
}
