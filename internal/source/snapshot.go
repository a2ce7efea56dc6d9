package source

import (
	"bytes"
	"context"
	"io"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/config"
	"golang.org/x/mod/module"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Snapshot is a repository at one commit.
type Snapshot struct {
	Commit git.ID
	repo   *Repo
	root   *tree
	time   time.Time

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
		r.snapshots[id] = &Snapshot{Commit: id, repo: r, root: root, time: commit.Time, skills: map[string]Skill{}}
	}
	return r.snapshots[id], nil
}

// PseudoVersion names the commit as Go names one that has no tag.
func (s *Snapshot) PseudoVersion() string {
	return module.PseudoVersion("", "", s.time, s.Commit.Short())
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
	var total int64
	for _, doc := range found.documents {
		if r, err := s.repo.git.Blob(doc.ID); err == nil && r.Size() <= skill.MaxDocumentSize {
			if total += r.Size(); total > maxListingSize {
				return Listing{}, &skill.LimitError{What: s.repo.String(), Limit: "128 MiB of SKILL.md files"}
			}
		}
		sk, err := s.read(doc.Name, doc.ID)
		if err != nil {
			return Listing{}, err
		}
		listing.Skills = append(listing.Skills, sk)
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

// findings is what a search of the trees turns up, before any file is read.
type findings struct {
	documents  []git.Entry // each named by its folder's path
	nearMisses []NearMiss
	submodules []string
	gitmodules git.ID
}

func (f findings) blobs() []git.ID {
	var ids []git.ID
	for _, doc := range f.documents {
		ids = append(ids, doc.ID)
	}
	if f.gitmodules != "" {
		ids = append(ids, f.gitmodules)
	}
	return ids
}

func (s *Snapshot) search() (findings, error) {
	var f findings
	var walk func(t *tree, dir string) bool
	walk = func(t *tree, dir string) bool {
		own, _ := t.entry(skill.FileName)
		for _, e := range t.entries {
			switch sub := t.subtrees[e.Name]; {
			case e.Mode == filemode.Dir:
				if sub.notable && skill.CheckPath(e.Name) == nil && !strings.Contains(e.Name, "/") && !walk(sub, path.Join(dir, e.Name)) {
					return false
				}
			case e.Mode == filemode.Submodule:
				f.submodules = append(f.submodules, path.Join(dir, e.Name))
			case e.Name == skill.FileName && e.IsFile():
				f.documents = append(f.documents, git.Entry{Name: dir, ID: e.ID})
			case e.Name != skill.FileName && strings.EqualFold(e.Name, skill.FileName) && !own.IsFile():
				f.nearMisses = append(f.nearMisses, NearMiss{path.Join(dir, e.Name), wrongCase})
			}
		}
		return len(f.documents)+len(f.nearMisses)+len(f.submodules) <= maxSkills
	}
	if !walk(s.root, ".") {
		return findings{}, &skill.LimitError{What: s.repo.String(), Limit: "50,000 skills"}
	}
	if e, _ := s.root.entry(".gitmodules"); e.IsFile() && len(f.submodules) > 0 {
		f.gitmodules = e.ID
	}
	return f, nil
}

// submoduleURLs reads .gitmodules, as far as it can: it only adds to a message.
func (s *Snapshot) submoduleURLs(blob git.ID) map[string]string {
	urls := map[string]string{}
	r, err := s.repo.git.Blob(blob)
	if err != nil {
		return urls
	}
	data, _ := io.ReadAll(io.LimitReader(r, 1<<20))
	modules := config.New()
	_ = config.NewDecoder(bytes.NewReader(data)).Decode(modules)
	for _, m := range modules.Section("submodule").Subsections {
		urls[m.Option("path")] = m.Option("url")
	}
	return urls
}
