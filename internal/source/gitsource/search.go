package gitsource

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/skill"
)

const (
	maxSkills             = 50_000
	maxSkillPath          = 1024
	maxListingSize        = 128 << 20
	maxListingFrontmatter = 16 << 20 // YAML is slow to parse
)

// findings are the results of searching the trees, before any file is read.
type findings struct {
	documents        []git.Entry // each named by its folder's path
	manifests, links []git.Entry // of plugins; each named by its path
	nearMisses       []source.NearMiss
	submodules       []string
	licenses         []git.ID // the files nearest to each skill
	gitmodules       git.ID
}

// paths lists the folders of the skills.
func (f findings) paths() []string {
	dirs := make([]string, len(f.documents))
	for i, doc := range f.documents {
		dirs[i] = doc.Name
	}
	return dirs
}

func (f findings) blobs() []git.ID {
	ids := slices.Clone(f.licenses)
	for _, doc := range slices.Concat(f.documents, f.manifests, f.links) {
		ids = append(ids, doc.ID)
	}
	if f.gitmodules != "" {
		ids = append(ids, f.gitmodules)
	}
	return ids
}

func (s *Snapshot) search() (findings, error) {
	var f findings
	if limit := f.search(s.root, "."); limit != "" {
		return findings{}, &skill.LimitError{What: s.repo.String(), Limit: limit}
	}
	if e, _ := s.root.entry(".gitmodules"); e.IsFile() && len(f.submodules) > 0 {
		f.gitmodules = e.ID
	}
	f.licenses = s.licenseBlobs(f.paths()...)
	return f, nil
}

// search adds what lies in and below t, and returns any limit that stopped it.
func (f *findings) search(t *tree, dir string) (limit string) {
	if len(dir) > maxSkillPath {
		return "1,024 bytes in the path to a skill"
	}
	f.searchPlugin(t, dir)
	own, _ := t.entry(skill.FileName)
	for _, e := range t.entries {
		switch {
		case e.Mode == filemode.Dir:
			if sub := t.subtrees[e.Name]; sub.notable && checkName(e.Name) == nil {
				limit = f.search(sub, path.Join(dir, e.Name))
			}
		case e.Mode == filemode.Submodule && checkName(e.Name) == nil:
			f.submodules = append(f.submodules, path.Join(dir, e.Name))
		case e.Name == skill.FileName && e.IsFile():
			f.documents = append(f.documents, git.Entry{Name: dir, ID: e.ID})
		case e.Name == skill.FileName && e.Mode == filemode.Symlink:
			f.nearMisses = append(f.nearMisses, source.NearMiss{Path: path.Join(dir, e.Name), Reason: source.IsAlias})
		case strings.EqualFold(e.Name, skill.FileName) && !own.IsFile():
			f.nearMisses = append(f.nearMisses, source.NearMiss{Path: path.Join(dir, e.Name), Reason: source.WrongCase})
		}
		if len(f.documents)+len(f.nearMisses)+len(f.submodules) > maxSkills {
			return "50,000 skills"
		}
		if limit != "" {
			return limit
		}
	}
	return ""
}

// Paths implements [source.PathLister].
func (s *Snapshot) Paths() ([]string, error) {
	found, err := s.search()
	return found.paths(), err
}

// submoduleURLs reads .gitmodules. It ignores errors, because the URLs only add
// to a message.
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
