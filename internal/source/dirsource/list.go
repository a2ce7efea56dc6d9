package dirsource

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/plugin"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/skill"
)

// List finds the skills below the absolute path dir, which has no symlink in
// it. Unlike a [Source], dir may hold a project's skills folder.
func List(ctx context.Context, dir string) (source.Listing, error) {
	return folder{location: ".", dir: dir, reader: new(Reader)}.List(ctx)
}

func (f folder) List(ctx context.Context) (source.Listing, error) {
	isDocument := func(name string) bool { return strings.EqualFold(path.Base(name), skill.FileName) }
	names, err := visibleFiles(ctx, askEachTime{}, f.dir, func(name string) bool { return isDocument(name) || plugin.IsManifest(name) || mayLinkSkills(name) })
	if err != nil {
		return source.Listing{}, err
	}
	listing := source.Listing{Where: string(f.location)}
	tree := plugin.Tree{Links: map[string]string{}, Exists: f.exists}
	for _, name := range names {
		if !isDocument(name) {
			f.addPluginFile(&tree, name)
		} else if path.Base(name) != skill.FileName {
			listing.NearMisses = append(listing.NearMisses, source.NearMiss{Path: name, Reason: source.WrongCase})
		} else if s, notFound := f.Skill(ctx, path.Dir(name)); notFound == nil {
			listing.Skills, tree.Skills = append(listing.Skills, s), append(tree.Skills, s.Path)
		} else {
			listing.NearMisses = append(listing.NearMisses, source.NearMiss{Path: name, Reason: source.IsAlias})
		}
	}
	listing.Catalog = plugin.Read(tree)
	listing.IdentifyCopies(func(s source.Skill) source.ID { return f.identify(ctx, s.Path) })
	return listing, nil
}

func mayLinkSkills(name string) bool {
	return slices.Contains([]string{path.Base(name), path.Base(path.Dir(name))}, "skills")
}

func (f folder) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(f.dir, name))
	return err == nil
}

// addPluginFile adds name to the tree if it is a symlink or a manifest.
func (f folder) addPluginFile(tree *plugin.Tree, name string) {
	file := filepath.Join(f.dir, name)
	if target, err := os.Readlink(file); err == nil {
		tree.Links[name] = filepath.ToSlash(target)
	} else if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && plugin.IsManifest(name) {
		tree.Manifests = append(tree.Manifests, skill.DiskFile(name, file, info))
	}
}

// identify returns the hash of the skill at dir, or "" if it cannot be read.
func (f folder) identify(ctx context.Context, dir string) source.ID {
	content := f.reader.Read(ctx, f.dir, dir, nil)
	if content.Err != nil {
		return ""
	}
	hash, _ := content.Files.Hash()
	return source.ID(hash)
}
