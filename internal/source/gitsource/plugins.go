package gitsource

import (
	"context"
	"io"
	"path"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/plugin"
	"github.com/skillpm/skillpm/internal/source"
)

// maxPluginFiles limits the manifests and symlinks that are fetched for a listing.
const maxPluginFiles = 50_000

// searchPlugin adds the manifests of the folder t, which is at dir. If it has
// any, it also adds the symlinks that may stand for the plugin's skills.
func (f *findings) searchPlugin(t *tree, dir string) {
	before := len(f.manifests)
	for _, file := range plugin.ManifestPaths(dir == ".") {
		if e, _ := t.find(file); e.IsFile() && len(f.manifests) < maxPluginFiles {
			f.manifests = append(f.manifests, git.Entry{Name: path.Join(dir, file), Mode: e.Mode, ID: e.ID})
		}
	}
	if len(f.manifests) == before {
		return
	}
	addLink := func(dir string, e git.Entry) {
		if e.Mode == filemode.Symlink && checkName(e.Name) == nil && len(f.links) < maxPluginFiles {
			f.links = append(f.links, git.Entry{Name: path.Join(dir, e.Name), ID: e.ID})
		}
	}
	if e, _ := t.entry("skills"); e.Mode != filemode.Dir {
		addLink(dir, e)
		return
	}
	for _, e := range t.subtrees["skills"].entries {
		addLink(path.Join(dir, "skills"), e)
	}
}

// readPlugins parses the fetched manifests.
func (s *Snapshot) readPlugins(found findings) (plugin.Catalog, error) {
	t := plugin.Tree{Skills: found.paths(), Links: map[string]string{}, IsRemote: !s.repo.location.OnThisMachine()}
	t.Exists = func(name string) bool {
		_, ok := s.root.find(name)
		return ok
	}
	for _, e := range found.manifests {
		file, err := s.repo.file(e.Name, e)
		if err != nil {
			return plugin.Catalog{}, err
		}
		t.Manifests = append(t.Manifests, file)
	}
	for _, e := range found.links {
		blob, err := s.repo.git.Blob(e.ID)
		if err != nil {
			return plugin.Catalog{}, err
		}
		target, err := io.ReadAll(io.LimitReader(blob, maxSkillPath))
		if err != nil {
			return plugin.Catalog{}, err
		}
		t.Links[e.Name] = string(target)
	}
	return plugin.Read(t), nil
}

// identifyCopies marks the skills that have the same files. Equal trees prove
// that, unless a symlink leaves them.
func (s *Snapshot) identifyCopies(ctx context.Context, listing source.Listing) {
	uses := map[git.ID]int{}
	for _, found := range listing.Skills {
		uses[s.FolderID(found.Path)]++
	}
	listing.IdentifyCopies(func(found source.Skill) (id source.ID) {
		if uses[s.FolderID(found.Path)] > 1 {
			id, _ = s.ContentID(ctx, found.Path) // without an ID, the copies count as different
		}
		return id
	})
}
