package gitsource

import (
	"context"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/mod/module"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Snapshot is a repository at one commit.
type Snapshot struct {
	commit git.ID
	time   time.Time // the committer's
	repo   *Repo
	root   *tree

	listing source.ListingMemo

	mu     sync.Mutex
	skills map[string]source.Skill // by path
}

var _ interface {
	source.Snapshot
	source.PathLister
	source.FileReader
	source.Licensor
	source.Matcher
} = (*Snapshot)(nil)

// Open implements [source.Source].
func (r *Repo) Open(ctx context.Context, id source.ID) (source.Snapshot, error) {
	s, err := r.At(ctx, id)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// At returns the repository at a commit. It fetches trees, but no files.
func (r *Repo) At(ctx context.Context, revision source.ID) (*Snapshot, error) {
	id := git.ID(revision)
	if err := r.git.FetchCommits(ctx, id); err != nil {
		return nil, err
	}
	commit, err := r.git.Commit(id)
	if err != nil {
		return nil, err
	}
	root, err := r.tree(commit.Tree)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.snapshots[id] == nil {
		r.snapshots[id] = &Snapshot{commit: id, repo: r, root: root, time: commit.Time, skills: map[string]source.Skill{}}
	}
	return r.snapshots[id], nil
}

// ID returns the commit.
func (s *Snapshot) ID() source.ID { return source.ID(s.commit) }

// Time returns the committer's time.
func (s *Snapshot) Time() time.Time { return s.time }

// PseudoVersion names the commit as the go command names an untagged one.
func (s *Snapshot) PseudoVersion() string {
	return module.PseudoVersion("", "", s.time, s.commit.Short())
}

// Has reports whether there is a skill at dir.
func (s *Snapshot) Has(dir string) bool {
	_, ok := s.document(dir)
	return ok
}

// FolderID returns the id of the git tree at dir, or "".
func (s *Snapshot) FolderID(dir string) git.ID {
	if t := s.root.descend(dir); t != nil {
		return t.id
	}
	return ""
}

func (s *Snapshot) document(dir string) (git.ID, bool) {
	t := s.root.descend(dir)
	if t == nil {
		return "", false
	}
	e, _ := t.entry(skill.FileName)
	return e.ID, e.IsFile()
}

// Skill returns the skill at dir.
func (s *Snapshot) Skill(ctx context.Context, dir string) (source.Skill, error) {
	blob, ok := s.document(dir)
	s.mu.Lock()
	found, known := s.skills[dir]
	// A caller that asks for a second skill usually wants many, so fetch them all.
	many := len(s.skills) > 0 && !known && !s.repo.git.Has(blob)
	s.mu.Unlock()
	if known {
		return found, nil
	}
	if !ok || many {
		listing, err := s.List(ctx)
		if err != nil {
			return source.Skill{}, err
		}
		if !ok {
			return source.Skill{}, listing.NotAt(dir)
		}
	}
	if err := s.repo.git.FetchBlobs(ctx, []git.ID{blob}, s.commit); err != nil {
		return source.Skill{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	skills, err := s.readAll(ctx, []git.Entry{{Name: dir, ID: blob}})
	if err != nil {
		return source.Skill{}, err
	}
	return skills[0], nil
}

// List finds every skill, at any depth.
func (s *Snapshot) List(ctx context.Context) (source.Listing, error) {
	return s.listing.Get(func() (source.Listing, error) { return s.list(ctx) })
}

func (s *Snapshot) list(ctx context.Context) (source.Listing, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, err := s.search()
	if err != nil {
		return source.Listing{}, err
	}
	if err := s.repo.git.FetchBlobs(ctx, found.blobs(), s.commit); err != nil {
		return source.Listing{}, err
	}
	listing := source.Listing{Where: s.repo.String(), NearMisses: found.nearMisses}
	if listing.Skills, err = s.readAll(ctx, found.documents); err != nil {
		return source.Listing{}, err
	}
	if listing.Catalog, err = s.readPlugins(found); err != nil {
		return source.Listing{}, err
	}
	s.identifyCopies(ctx, listing)
	urls := s.submoduleURLs(found.gitmodules)
	for _, dir := range found.submodules {
		reason := "is a submodule, which skillpm does not enter"
		if urls[dir] != "" {
			reason += "; add its skills from " + git.Redact(urls[dir])
		}
		listing.NearMisses = append(listing.NearMisses, source.NearMiss{Path: dir, Reason: reason, Unlikely: path.Base(path.Dir(dir)) != "skills"})
	}
	return listing, nil
}

// readAll parses fetched SKILL.md files. Its limits bound the memory and the time.
func (s *Snapshot) readAll(ctx context.Context, documents []git.Entry) ([]source.Skill, error) {
	errTooLarge := &skill.LimitError{What: s.repo.String(), Limit: "128 MiB of SKILL.md files, or 16 MiB of their frontmatter"}
	checkouts := make([]*checkout, len(documents))
	for i, doc := range documents {
		file, err := s.repo.file(skill.FileName, doc)
		if err != nil {
			return nil, err
		}
		checkouts[i] = &checkout{snapshot: s, files: skill.Files{file}}
	}
	s.repo.findPointers(ctx, checkouts)
	var total, frontmatter int64
	for _, c := range checkouts {
		if size := c.files[0].Size; size <= skill.MaxDocumentSize {
			total += size
		}
	}
	if total > maxListingSize {
		return nil, errTooLarge
	}
	s.repo.replacePointers(ctx, checkouts)

	var skills []source.Skill
	for i, doc := range documents {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		found, file := s.parse(doc.Name, checkouts[i]), checkouts[i].files[0]
		if file.Size <= skill.MaxDocumentSize && checkouts[i].err == nil {
			frontmatter += min(file.Size-int64(len(found.Doc.Body)), skill.MaxFrontmatterSize)
		}
		if frontmatter > maxListingFrontmatter {
			return nil, errTooLarge
		}
		skills = append(skills, found)
	}
	return skills, nil
}

// parse returns the skill at dir, whose SKILL.md is the one file of c.
func (s *Snapshot) parse(dir string, c *checkout) source.Skill {
	if c.err != nil {
		return source.Skill{Path: dir, Folder: source.FolderName(dir, s.repo.name), Doc: &skill.Document{}, Err: c.err}
	}
	if _, ok := s.skills[dir]; !ok {
		s.skills[dir] = source.NewSkill(dir, s.repo.name, c.files[0])
	}
	return s.skills[dir]
}

// ContentID returns the id of the skill's tree. It is empty if a symlink leaves
// the folder, because the id then does not cover all of the files.
func (s *Snapshot) ContentID(ctx context.Context, dir string) (source.ID, error) {
	if t := s.root.descend(dir); t != nil && !t.links {
		return source.ID(t.id), nil
	}
	l, err := s.layOut(ctx, dir, manifest.Globs{"*"})
	return source.ID(l.tree), err
}

// Same compares the ids of the files, so it fetches only symlinks.
func (s *Snapshot) Same(ctx context.Context, dir string, other source.Snapshot, exclude manifest.Globs) bool {
	a, errA := s.layOut(ctx, dir, exclude)
	b, errB := other.(*Snapshot).layOut(ctx, dir, exclude)
	return errA == nil && errB == nil && slices.Equal(a.files, b.files)
}

// Matches implements [source.Matcher]. It fetches only symlinks. It never
// confirms a Git LFS pointer, which may stand for another file.
func (s *Snapshot) Matches(ctx context.Context, dir string, exclude manifest.Globs, files skill.Files) bool {
	l, err := s.layOut(ctx, dir, exclude)
	if err != nil || len(l.files) != len(files) || files.CheckLimits() != nil || len(files.LFSPointers()) > 0 {
		return false
	}
	return !slices.ContainsFunc(l.files, func(e git.Entry) bool {
		f, ok := files.Find(e.Name)
		return !ok || f.Executable != (e.Mode == filemode.Executable) || !hasID(f, e.ID)
	})
}

// hasID reports whether id is the id of a git blob with f's content.
func hasID(f skill.File, id git.ID) bool {
	data, err := f.Bytes()
	return err == nil && id.IsBlob(data)
}

// ReadFiles implements [source.FileReader].
func (s *Snapshot) ReadFiles(ctx context.Context, names []string) (_ []skill.File, err error) {
	entries, ids := make([]git.Entry, len(names)), make([]git.ID, len(names))
	for i, name := range names {
		e, _ := s.root.find(name)
		if !e.IsFile() {
			return nil, diag.New(diag.NotFound, "%s has no regular file at %s", s.repo, name)
		}
		entries[i], ids[i] = e, e.ID
	}
	err = s.repo.git.FetchBlobs(ctx, ids, s.commit)
	files := make([]skill.File, len(names))
	for i := 0; err == nil && i < len(names); i++ {
		files[i], err = s.repo.file(names[i], entries[i])
	}
	return files, err
}
