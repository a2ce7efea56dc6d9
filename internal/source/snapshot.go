package source

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/mod/module"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Snapshot is a repository at one commit.
type Snapshot struct {
	Commit git.ID
	Time   time.Time // the committer's
	repo   *Repo
	root   *tree

	mu      sync.Mutex
	listing *Listing
	skills  map[string]Skill // by path
}

// At returns the repository at commit. It fetches trees, but no files.
func (r *Repo) At(ctx context.Context, id git.ID) (*Snapshot, error) {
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
		r.snapshots[id] = &Snapshot{Commit: id, repo: r, root: root, Time: commit.Time, skills: map[string]Skill{}}
	}
	return r.snapshots[id], nil
}

// PseudoVersion names the commit as Go names one that has no tag.
func (s *Snapshot) PseudoVersion() string {
	return module.PseudoVersion("", "", s.Time, s.Commit.Short())
}

// Holds reports whether there is a skill at dir.
func (s *Snapshot) Holds(dir string) bool {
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
func (s *Snapshot) Skill(ctx context.Context, dir string) (Skill, error) {
	blob, ok := s.document(dir)
	s.mu.Lock()
	found, known := s.skills[dir]
	// Whoever asks for a second skill tends to ask for many.
	many := len(s.skills) > 0 && !known && !s.repo.git.Has(blob)
	s.mu.Unlock()
	if known {
		return found, nil
	}
	if !ok || many {
		listing, err := s.List(ctx)
		if err != nil {
			return Skill{}, err
		}
		if !ok {
			return Skill{}, listing.NotAt(dir)
		}
	}
	if err := s.repo.git.FetchBlobs(ctx, []git.ID{blob}, s.Commit); err != nil {
		return Skill{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.read(dir, blob)
}

func (s *Snapshot) read(dir string, blob git.ID) (Skill, error) {
	if found, ok := s.skills[dir]; ok {
		return found, nil
	}
	file, err := s.repo.file(skill.FileName, git.Entry{ID: blob})
	if err != nil {
		return Skill{}, err
	}
	s.skills[dir] = newSkill(dir, s.repo.Location.Name(), file)
	return s.skills[dir], nil
}

// List finds every skill, at any depth.
func (s *Snapshot) List(ctx context.Context) (Listing, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listing != nil {
		return *s.listing, nil
	}
	found, err := s.search()
	if err != nil {
		return Listing{}, err
	}
	if err := s.repo.git.FetchBlobs(ctx, found.blobs(), s.Commit); err != nil {
		return Listing{}, err
	}
	listing := Listing{Where: s.repo.String(), NearMisses: found.nearMisses}
	if listing.Skills, err = s.readAll(ctx, found.documents); err != nil {
		return Listing{}, err
	}
	urls := s.submoduleURLs(found.gitmodules)
	for _, dir := range found.submodules {
		reason := "is a submodule, which skillpm does not enter"
		if urls[dir] != "" {
			reason += "; add its skills from " + git.Redact(urls[dir])
		}
		listing.NearMisses = append(listing.NearMisses, NearMiss{dir, reason})
	}
	s.listing = &listing
	return listing, nil
}

// readAll parses fetched documents, within limits on memory and on time.
func (s *Snapshot) readAll(ctx context.Context, documents []git.Entry) ([]Skill, error) {
	var skills []Skill
	var total, frontmatter int64
	for _, doc := range documents {
		blob, err := s.repo.git.Blob(doc.ID)
		if err != nil {
			return nil, err
		}
		found, err := s.read(doc.Name, doc.ID)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if blob.Size() <= skill.MaxDocumentSize {
			total += blob.Size()
			frontmatter += min(blob.Size()-int64(len(found.Doc.Body)), skill.MaxFrontmatterSize)
		}
		if total > maxListingSize || frontmatter > maxListingFrontmatter {
			return nil, &skill.LimitError{What: s.repo.String(), Limit: "128 MiB of SKILL.md files, or 16 MiB of their frontmatter"}
		}
		skills = append(skills, found)
	}
	return skills, nil
}
