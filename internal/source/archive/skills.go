package archive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/plugin"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Has implements [source.Snapshot].
func (t *Tree) Has(dir string) bool {
	_, ok := t.Document(dir)
	return ok
}

// Document returns the SKILL.md in the folder dir.
func (t *Tree) Document(dir string) (skill.File, bool) {
	if at := t.pathTo(dir); at != nil {
		if n := last(at).children[skill.FileName]; n != nil && n.kind == regular {
			file := n.file
			file.Path = skill.FileName
			return file, true
		}
	}
	return skill.File{}, false
}

// Skill implements [source.Snapshot].
func (t *Tree) Skill(_ context.Context, dir string) (source.Skill, error) {
	file, ok := t.Document(dir)
	if !ok {
		return source.Skill{}, source.Listing{Where: t.where}.NotAt(dir)
	}
	return source.NewSkill(dir, t.rootName, file), nil
}

// List implements [source.Snapshot].
func (t *Tree) List(ctx context.Context) (source.Listing, error) {
	return t.listing.Get(func() (source.Listing, error) { return t.list(ctx) })
}

func (t *Tree) list(ctx context.Context) (source.Listing, error) {
	listing := source.Listing{Where: t.where}
	plugins := plugin.Tree{Links: map[string]string{}, Exists: t.exists}
	t.search(ctx, t.root, ".", &listing, &plugins)
	listing.Catalog = plugin.Read(plugins)
	listing.IdentifyCopies(func(s source.Skill) source.ID { return t.Content(s.Path, nil).ContentID })
	return listing, ctx.Err()
}

func (t *Tree) exists(name string) bool {
	at := t.pathTo(path.Dir(name))
	return name == "." || at != nil && last(at).children[path.Base(name)] != nil
}

func (t *Tree) search(ctx context.Context, at *node, dir string, listing *source.Listing, plugins *plugin.Tree) {
	file, isSkill := t.Document(dir)
	if isSkill {
		listing.Skills, plugins.Skills = append(listing.Skills, source.NewSkill(dir, t.rootName, file)), append(plugins.Skills, dir)
	}
	for _, name := range at.names() {
		switch n := at.children[name]; {
		case ctx.Err() != nil, skill.CheckPath(name) != nil:
		case n.kind == folder:
			t.search(ctx, n, path.Join(dir, name), listing, plugins)
		case name == skill.FileName && !isSkill:
			listing.NearMisses = append(listing.NearMisses, source.NearMiss{Path: path.Join(dir, name), Reason: source.IsAlias})
		case strings.EqualFold(name, skill.FileName) && !isSkill:
			listing.NearMisses = append(listing.NearMisses, source.NearMiss{Path: path.Join(dir, name), Reason: source.WrongCase})
		case n.kind == symlink:
			plugins.Links[path.Join(dir, name)] = n.target
		case plugin.IsManifest(path.Join(dir, name)):
			file := n.file
			file.Path = path.Join(dir, name)
			plugins.Manifests = append(plugins.Manifests, file)
		}
	}
}

// ContentID implements [source.Snapshot]. The ID covers the path, executable
// bit and content of each file, so packing the same files again keeps it.
func (t *Tree) ContentID(_ context.Context, dir string) (source.ID, error) {
	w, err := t.walk(dir, nil)
	return w.ContentID, err
}

// Content returns the files of the skill at dir, with its symlinks followed.
func (t *Tree) Content(dir string, exclude manifest.Globs) source.Content {
	w, err := t.walk(dir, exclude)
	w.Files.Sort()
	if err = cmp.Or(err, w.badLink, source.CheckFiles(w.Files)); err != nil {
		return source.Content{Err: err}
	}
	return w.Content
}

// A walker lists the files of one skill.
type walker struct {
	source.Content
	exclude manifest.Globs
	badLink error // the first one that is not excluded
	id      hash.Hash
	steps   source.Steps
}

func (t *Tree) walk(dir string, exclude manifest.Globs) (*walker, error) {
	w := &walker{exclude: exclude, id: sha256.New()}
	if !t.Has(dir) {
		return w, diag.New(diag.ContentGone, "%s has no skill at the path %s", t.where, dir)
	}
	err := w.walk(t.pathTo(dir), "", nil)
	w.ContentID = source.ID(fmt.Sprintf("sha256:%x", w.id.Sum(nil)))
	return w, err
}

// walk lists the folder at the end of at. open holds the folders around it, by
// which a symlink loop is detected. It also visits what is excluded, because
// the content ID must not depend on that.
func (w *walker) walk(at []*node, prefix string, open []*node) error {
	open = append(open, last(at))
	for _, base := range last(at).names() {
		name := prefix + base
		if err := w.steps.Take(name); err != nil {
			return err
		}
		found, err := w.follow(at, last(at).children[base], new(int))
		if err == nil && slices.Contains(open, last(found)) {
			if slices.Contains(at, last(found)) && slices.Contains(found, open[0]) && len(w.Warnings) < skill.MaxFiles {
				if !w.exclude.Match(name) {
					w.Warnings = append(w.Warnings, source.SelfLinkWarning(name))
				}
				continue
			}
			err = source.BadLink("loops")
		}
		why, isBadLink := errors.AsType[source.BadLink](err)
		switch {
		case err != nil && !isBadLink:
			return err
		case err == nil && last(found).kind == folder:
			if err := w.walk(found, name+"/", open); err != nil {
				return err
			}
			continue
		case err == nil:
			fmt.Fprintf(w.id, "%x %t %s\x00", last(found).sum, last(found).file.Executable, name)
		}
		switch {
		case name != skill.FileName && w.exclude.Match(name):
			if len(w.Excluded) < skill.MaxFiles {
				w.Excluded = append(w.Excluded, name)
			}
		case isBadLink:
			w.badLink = cmp.Or(w.badLink, why.At(name))
		case len(w.Files) <= skill.MaxFiles: // one too many is enough to be refused
			file := last(found).file
			file.Path = name
			w.Files = append(w.Files, file)
		}
	}
	return nil
}

// follow resolves the entry n of the folder at, as a filesystem would. It
// returns the path from the root to a file or a folder.
func (w *walker) follow(at []*node, n *node, hops *int) (_ []*node, err error) {
	const maxHops = 40
	if n.kind != symlink {
		return append(slices.Clip(at), n), nil
	}
	if *hops++; *hops > maxHops {
		return nil, source.BadLink("loops")
	}
	escapes := source.BadLink(fmt.Sprintf("points outside the archive, to %q", n.target))
	dangles := source.BadLink(fmt.Sprintf("points to %q, which does not exist", n.target))
	if path.IsAbs(n.target) {
		return nil, escapes
	}
	for name := range strings.SplitSeq(n.target, "/") {
		if err := w.steps.Take(name); err != nil {
			return nil, err
		}
		switch next := last(at).children[name]; {
		case last(at).kind != folder || n.target == "":
			return nil, dangles
		case name == "" || name == ".":
		case name == "..":
			if at = at[:len(at)-1]; len(at) == 0 {
				return nil, escapes
			}
		case next == nil:
			return nil, dangles
		default:
			if at, err = w.follow(at, next, hops); err != nil {
				return nil, err
			}
		}
	}
	return at, nil
}
