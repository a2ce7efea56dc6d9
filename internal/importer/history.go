package importer

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/source/gitsource"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A tracer finds all the records of one repository together, so that the number
// of requests does not grow with theirs. It asks for:
//
//  1. the refs;
//  2. the recorded commits, and the tips of the recorded refs;
//  3. the history without its files, unless every skill seems to be at its start;
//  4. the files of the likeliest version of each skill;
//  5. the files of every version of the skills whose hashes are still not found;
//  6. the files that symlinks lead to.
type tracer struct {
	repo     *gitsource.Repo
	searches []*search

	histories map[source.ID][]*gitsource.Snapshot         // by the commit whose ancestors come first
	folders   map[*gitsource.Snapshot]map[string][]string // the paths of skills, by their last element
	hashes    map[git.ID][]string                         // by tree: with Git LFS pointers, then perhaps with the files
}

// A search is the state of one record.
type search struct {
	*Match
	start    source.Revision // the recorded commit, or else the tip of the ref
	tip      source.Revision
	versions []*version // the likeliest first
	absent   error      // why the skill is not at start
}

// A version is one content of a skill's folder.
type version struct {
	tree     git.ID
	places   []gitsource.Place // all at one path, newest first
	distance int               // from the copy
}

func traceInRepository(ctx context.Context, repo *gitsource.Repo, group []*Match) {
	t := &tracer{repo: repo, histories: map[source.ID][]*gitsource.Snapshot{}, folders: map[*gitsource.Snapshot]map[string][]string{}, hashes: map[git.ID][]string{}}
	for _, m := range group {
		t.searches = append(t.searches, &search{Match: m})
	}
	for _, step := range []func(context.Context) error{t.findStarts, t.findVersions, t.findHashes, t.fetch} {
		err := step(ctx)
		t.searches = slices.DeleteFunc(t.searches, func(s *search) bool {
			s.Err = cmp.Or(s.Err, err)
			return s.Err != nil
		})
	}
}

// findStarts fetches the commit at which each skill is most likely to be.
func (t *tracer) findStarts(ctx context.Context) error {
	var commits []source.ID
	for _, s := range t.searches {
		s.tip, s.Err = t.repo.Stat(ctx, s.Source.Ref)
		if diag.CodeOf(s.Err) == diag.RefNotFound && s.Source.Ref != "" {
			s.LostRef, s.Source.Ref = s.Source.Ref, ""
			s.tip, s.Err = t.repo.Stat(ctx, "")
		}
		s.start = s.tip
		if git.ID(s.Commit).Valid() {
			s.start = source.Revision{ID: s.Commit}
		}
		if s.Err == nil {
			commits = append(commits, s.start.ID)
		}
	}
	if err := t.repo.Expect(ctx, source.Forecast{Revisions: commits}); diag.CodeOf(err) != diag.ContentGone {
		return err
	}
	return nil // another commit may have the same files
}

// findVersions looks for each skill at its start. If any does not seem to be
// there, it looks for all of them in the history: even a current skill may need
// an older commit, to agree with a sibling that is behind.
func (t *tracer) findVersions(ctx context.Context) error {
	allCurrent := true
	for _, s := range t.searches {
		snapshot, err := t.repo.At(ctx, s.start.ID)
		if err == nil {
			t.look(s, []*gitsource.Snapshot{snapshot})
		}
		if err == nil && len(s.versions) == 0 {
			// The folder's name is no clue, so it takes the name in each SKILL.md.
			var found source.Skill
			if found, err = pick(ctx, snapshot, s.Name); err == nil {
				s.Skill = found
				t.look(s, []*gitsource.Snapshot{snapshot})
			}
		}
		s.absent, allCurrent = err, allCurrent && len(s.versions) > 0 && t.seemsRight(s, s.versions[0])
	}
	if allCurrent {
		return nil
	}
	return t.lookInHistory(ctx)
}

// seemsRight reports whether v is the version that was installed, as far as can
// be told without its files.
func (t *tracer) seemsRight(s *search, v *version) bool {
	switch {
	case s.Commit != "", s.Tool == Gh: // gh rewrites SKILL.md, so its copy is like no version
		return t.isRecorded(s, v)
	case s.Copy != nil && slices.ContainsFunc(v.places[0].Entries(), func(e git.Entry) bool { return !e.IsFile() }):
		return false // a tree's id and a hash say nothing of a link's target
	}
	return v.distance == 0 && (s.Tree == "" || t.isRecorded(s, v))
}

// isRecorded reports whether v has the record's commit, tree or hash.
func (t *tracer) isRecorded(s *search, v *version) bool {
	// For a skill at the root, GitHub's API gives the commit's id as that of the tree.
	id := cmp.Or(s.Commit, s.Tree)
	return id == source.ID(v.tree) || slices.Contains(t.hashes[v.tree], s.Hash) ||
		slices.ContainsFunc(v.places, func(p gitsource.Place) bool { return p.Snapshot.ID() == id })
}

func (t *tracer) lookInHistory(ctx context.Context) error {
	for _, s := range t.searches {
		if s.Commit != "" && len(s.versions) > 0 && t.isRecorded(s, s.versions[0]) {
			continue
		}
		history, err := t.history(ctx, s.tip.ID)
		if err != nil {
			return err
		}
		t.look(s, history)
		if len(s.versions) == 0 {
			s.Err = cmp.Or[error](s.absent, diag.New(diag.SkillNotFound, "no branch or tag of %s has it", t.repo))
		}
	}
	return nil
}

// history returns every commit, newest first. Those behind tip come before the others.
func (t *tracer) history(ctx context.Context, tip source.ID) ([]*gitsource.Snapshot, error) {
	if t.histories[tip] != nil {
		return t.histories[tip], nil
	}
	all, err := t.repo.History(ctx, "", true)
	if err != nil {
		return nil, err
	}
	behind, _ := t.repo.History(ctx, tip, true)
	seen := map[source.ID]bool{}
	for _, commit := range append(behind, all...) {
		if seen[commit] {
			continue
		}
		snapshot, err := t.repo.At(ctx, commit)
		if err != nil {
			return nil, err
		}
		t.histories[tip], seen[commit] = append(t.histories[tip], snapshot), true
	}
	return t.histories[tip], nil
}

// look sets s.versions to those that the snapshots have.
func (t *tracer) look(s *search, snapshots []*gitsource.Snapshot) {
	type key struct {
		tree git.ID
		path string
	}
	s.versions = nil
	known := map[key]*version{}
	for _, snapshot := range snapshots {
		for _, dir := range t.likelyPaths(s, snapshot) {
			place, k := gitsource.Place{Snapshot: snapshot, Path: dir}, key{snapshot.FolderID(dir), dir}
			if known[k] == nil {
				known[k] = &version{tree: k.tree}
				s.versions = append(s.versions, known[k])
				if s.Copy != nil {
					known[k].distance = s.Copy.distance(place.Entries())
				}
			}
			known[k].places = append(known[k].places, place)
		}
	}
	slices.SortStableFunc(s.versions, func(a, b *version) int { return cmp.Compare(a.distance, b.distance) })
}

// likelyPaths returns where snapshot may have the skill: at the record's path,
// or else in any folder of its name. Those below the record's path come first.
func (t *tracer) likelyPaths(s *search, snapshot *gitsource.Snapshot) []string {
	for _, dir := range []string{s.Source.Path, s.Skill.Path} {
		// The path of an apm package may be that of a skill with others inside it.
		isOuter := s.Tool == Apm && dir != s.Skill.Path && path.Base(dir) != s.Folder
		if dir != "" && !isOuter && snapshot.Has(dir) {
			return []string{dir}
		}
	}
	if t.folders[snapshot] == nil {
		t.folders[snapshot] = map[string][]string{}
		all, _ := snapshot.Paths() // a commit that is past a limit has none
		for _, dir := range all {
			t.folders[snapshot][path.Base(dir)] = append(t.folders[snapshot][path.Base(dir)], dir)
		}
	}
	named, within := t.folders[snapshot][s.Folder], cmp.Or(s.Source.Path, ".")
	if below := slices.DeleteFunc(slices.Clone(named), func(dir string) bool { return !paths.Within(within, dir) }); len(below) > 0 {
		return below
	} else if snapshot.Has(within) {
		return []string{within}
	}
	return named
}

// findHashes fetches files until each record's hash is found, or no version is left.
func (t *tracer) findHashes(ctx context.Context) error {
	var likeliest, rest []*version
	for _, s := range t.searches {
		likeliest = append(likeliest, t.choose(s))
	}
	isMissing := func(s *search) bool { return s.Hash != "" && s.Err == nil && !t.isRecorded(s, t.choose(s)) }
	if err := t.hash(ctx, likeliest); err != nil || !slices.ContainsFunc(t.searches, isMissing) {
		return err
	}
	if len(t.histories) == 0 {
		if err := t.lookInHistory(ctx); err != nil {
			return err
		}
	}
	for _, s := range t.searches {
		if isMissing(s) {
			rest = append(rest, s.versions...)
		}
	}
	if err := t.hash(ctx, rest); err != nil {
		return err
	}

	// The tool may have hashed the files in Git LFS, and not their pointers.
	var places []gitsource.Place
	for _, s := range t.searches {
		for i := 0; i < len(s.versions) && isMissing(s); i++ {
			places = append(places, s.versions[i].places[0])
		}
	}
	contents, err := t.repo.RegularFiles(ctx, places)
	if err != nil {
		return err
	}
	return t.addHashes(places, t.repo.WithLFSFiles(ctx, places, contents))
}

// hash fetches the files of versions in one request, and hashes those that are new.
func (t *tracer) hash(ctx context.Context, versions []*version) error {
	var places []gitsource.Place
	for _, v := range versions {
		if t.hashes[v.tree] == nil {
			places, t.hashes[v.tree] = append(places, v.places[0]), []string{}
		}
	}
	contents, err := t.repo.RegularFiles(ctx, places)
	if err != nil {
		return err
	}
	return t.addHashes(places, contents)
}

func (t *tracer) addHashes(places []gitsource.Place, contents []skill.Files) error {
	for i, files := range contents {
		if files == nil {
			continue
		}
		sum, err := npxHash(files)
		if err != nil {
			return err
		}
		tree := places[i].Snapshot.FolderID(places[i].Path)
		t.hashes[tree] = append(t.hashes[tree], sum)
	}
	return nil
}

// choose returns the recorded version, or else the likeliest.
func (t *tracer) choose(s *search) *version {
	if s.MayBeElsewhere && s.Tree != "" && s.versions[0].distance == 0 {
		return s.versions[0] // the copy is better evidence than a record that may be another's
	}
	return s.versions[max(0, slices.IndexFunc(s.versions, func(v *version) bool { return t.isRecorded(s, v) }))]
}

// fetch fills in each match from its chosen version.
func (t *tracer) fetch(ctx context.Context) error {
	var requests []source.Request
	choices := make([][]gitsource.Place, len(t.searches))
	for i, s := range t.searches {
		v := t.choose(s)
		s.Exact, s.Source.Path, choices[i] = t.isRecorded(s, v), v.places[0].Path, v.places[:1]
		if s.Range != "" && s.tip.Version != nil && v.places[0].Snapshot.ID() == s.tip.ID {
			s.Source.Version, s.Source.Ref, v.places = s.Range, "", v.places[:1]
		}
		// Where a symlink leaves the folder, commits with one tree may differ in its target.
		if id, err := v.places[0].Snapshot.ContentID(ctx, s.Source.Path); err == nil && id == "" {
			choices[i] = v.places
		} else {
			for _, p := range v.places {
				s.Revisions = append(s.Revisions, p.Snapshot.ID())
			}
		}
		for _, p := range choices[i] {
			requests = append(requests, source.Request{Revision: p.Snapshot.ID(), Path: p.Path})
		}
		s.links = map[string]git.ID{}
		for _, e := range v.places[0].Entries() {
			if !e.IsFile() {
				s.links[e.Name] = e.ID
			}
		}
	}
	contents := t.repo.Fetch(ctx, requests)
	for i, s := range t.searches {
		n := len(choices[i])
		best := s.mostAlike(contents[:n])
		if s.Files, s.Err = contents[best].Files, contents[best].Err; s.Err == nil {
			s.Skill, s.Err = choices[i][best].Snapshot.Skill(ctx, s.Source.Path)
		}
		if s.Revisions == nil {
			for j, c := range contents[:n] {
				if c.Err == nil && sameFiles(c.Files, s.Files) {
					s.Revisions = append(s.Revisions, choices[i][j].Snapshot.ID())
				}
			}
		}
		contents = contents[n:]
	}
	return nil
}

// mostAlike returns the index of the first content in which every symlink leads
// to what the copy has there, or 0.
func (s *search) mostAlike(contents []source.Content) int {
	return max(0, slices.IndexFunc(contents, func(c source.Content) bool {
		return c.Err == nil && !slices.ContainsFunc(c.Files, func(f skill.File) bool {
			if s.Copy == nil || !isAtOrBelow(s.links, f.Path) {
				return false
			}
			edited, _, _ := s.editedFile(s.Copy, f)
			return edited != nil
		})
	}))
}
