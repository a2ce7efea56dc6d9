package pin

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// needsOf lists what c requires. For a fresh candidate, it reads that from
// SKILL.md into c.Requires first.
func (r *Resolver) needsOf(ctx context.Context, c *candidate) ([]need, error) {
	if !c.locked {
		c.Requires = map[string]lockfile.Requirement{}
		for _, text := range c.upstream.Doc.Requires {
			name, req, err := r.readRequirement(ctx, c, text)
			if other, twice := c.Requires[name]; err == nil && twice && other != req {
				err = diag.New(diag.InvalidSkill, "it requires %s twice, in two ways", name)
			}
			if err != nil {
				return nil, err
			}
			if name != c.Name && name != c.upstream.Label() {
				c.Requires[name] = req
			}
		}
	}
	var needs []need
	for _, name := range slices.Sorted(maps.Keys(c.Requires)) {
		needs = append(needs, need{Name: name, Req: c.requirement(name)})
	}
	return needs, nil
}

// readRequirement turns one item of a skill's list into a name and what the
// lock records of it.
func (r *Resolver) readRequirement(ctx context.Context, c *candidate, text string) (string, lockfile.Requirement, error) {
	bare, selector, isBare := cutBareName(text)
	switch {
	case isBare && c.IsFolder():
		text = "../" + bare
	case isBare && selector == "":
		return r.readSibling(ctx, c, bare)
	case isBare:
		text = string(c.Source) + "@" + bare + selector
	}
	src, err := manifest.ParseSource(text)
	switch {
	case err != nil:
		return "", lockfile.Requirement{}, diag.New(diag.InvalidSkill, "one of its requirements is unreadable: %w", err)
	case src.Page != "":
		return "", lockfile.Requirement{}, diag.New(diag.InvalidSkill, "it requires a web page, %s; a requirement is written REPO//PATH#REF", src)
	case !c.MayRequire(src.Location) && !isBare:
		return "", lockfile.Requirement{}, diag.New(diag.UnsafePath, "it requires the local path %s, which a remote skill may not", src.Location).
			WithHint("ask its author to name a repository")
	case c.IsFolder() && strings.HasPrefix(string(src.Location), "."):
		src.Location = c.Source.Join(path.Join(c.Path, string(src.Location)))
	}
	src.Location = src.Location.Full()
	name, dir, err := r.nameOf(ctx, src)
	return name, lockfile.Requirement{Source: src.Location, Path: dir, Version: src.Version, Ref: src.Ref}, err
}

// cutBareName reads an item that names a skill of the same source, perhaps with
// an @range or a #ref.
func cutBareName(item string) (name, selector string, ok bool) {
	name = item
	if at := strings.IndexAny(item, "@#"); at > 0 {
		name, selector = item[:at], item[at:]
	}
	return name, selector, skill.CheckFolderName(name) == nil && !strings.Contains(selector, ":")
}

// soleSkill returns the name of the one skill that a repository has, or "" if
// it has none or several.
func (r *Resolver) soleSkill(ctx context.Context, src manifest.Source) (string, error) {
	if r.auditing && src.Ref == "" {
		// The repository may have gained skills since this one was locked.
		for _, name := range slices.Sorted(maps.Keys(r.locked)) {
			if old := r.locked[name][0]; !old.IsFolder() && old.Source.Same(src.Location) {
				if sole, err := r.soleSkill(ctx, manifest.Source{Location: src.Location, Ref: old.Commit}); sole != "" || err != nil {
					return sole, err
				}
			}
		}
	}
	offer, err := r.Browse(ctx, src)
	if err != nil {
		return "", err
	}
	listing, err := offer.List(ctx)
	if skills, _ := listing.Distinct(); len(skills) == 1 {
		return skills[0].Label(), nil
	}
	return "", err
}

// nameOf returns the name that src installs under, and the path to record.
func (r *Resolver) nameOf(ctx context.Context, src manifest.Source) (name, dir string, err error) {
	if src.Path == "" && src.Skill == "" && !r.library.IsFolder(src) {
		if src.Skill, err = r.soleSkill(ctx, src); err != nil && !isAbsent(err) {
			return "", "", diag.About("it requires "+src.String(), err)
		}
		if src.Skill == "" {
			src.Path = "."
		}
	}
	guess := cmp.Or(src.Skill, path.Base(strings.TrimPrefix(src.Path, ".")))
	if guess == "." {
		guess = src.Location.Name()
	}
	for _, name := range slices.Sorted(maps.Keys(r.locked)) {
		old := r.locked[name][0]
		if old.UpstreamName == "" && !old.IsFolder() && old.IsAt(src.Location, src.Path) && (src.Path != "" || name == guess) {
			return name, src.Path, nil
		}
	}
	c, err := r.first(ctx, requirement{name: guess, kind: declared, source: src})
	switch {
	case isAbsent(err) && skill.CheckFolderName(guess) == nil:
		return guess, src.Path, nil // the search says what is wrong, and what led there
	case err != nil:
		return "", "", diag.About("it requires "+src.String(), err)
	case c.locked:
		return c.Name, src.Path, nil
	case c.upstream.Name() == "":
		return "", "", diag.New(diag.InvalidSkill, "it requires %s, which has no name that can be a folder's", src)
	}
	return c.upstream.Name(), src.Path, nil
}

func (r *Resolver) readSibling(ctx context.Context, c *candidate, name string) (string, lockfile.Requirement, error) {
	snapshot, err := r.library.Repo(c.Source).At(ctx, git.ID(c.Commit))
	if err != nil {
		return "", lockfile.Requirement{}, err
	}
	found, err := r.locate(ctx, requirement{name: name, kind: sibling, from: c.Path, source: manifest.Source{Location: c.Source}}, snapshot)
	var tree git.ID
	if err == nil {
		tree, err = snapshot.TreeID(ctx, found.Path)
	}
	if err != nil {
		if err = diag.About("it requires "+name, err); isAbsent(err) {
			err = resolve.DeadEnd{Err: err}
		}
		return "", lockfile.Requirement{}, err
	}
	return cmp.Or(found.Name(), name), lockfile.Requirement{Tree: string(tree)}, nil
}
