package resolve

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// needsOf lists what c requires. If c is not locked, it first fills in
// c.Requires from SKILL.md.
func (r *Resolver) needsOf(ctx context.Context, c *candidate) ([]need, error) {
	if !c.locked {
		c.Requires = map[string]lockfile.Requirement{}
		for _, item := range c.upstream.Doc.Requires {
			name, required, err := r.readRequirement(ctx, c, item)
			if other, twice := c.Requires[name]; err == nil && twice && other != required {
				err = diag.New(diag.InvalidSkill, "it requires %s twice, in two ways", name)
			}
			if err != nil {
				return nil, err
			}
			if name != c.Name && name != c.upstream.Label() {
				c.Requires[name] = required
			}
		}
	}
	var needs []need
	for _, name := range slices.Sorted(maps.Keys(c.Requires)) {
		needs = append(needs, need{Name: name, Req: r.requirementOf(c, name)})
	}
	return needs, nil
}

// requirementOf returns what c asks of the named skill.
func (r *Resolver) requirementOf(c *candidate, name string) (req requirement) {
	if required := c.Requires[name]; required.Source == "" {
		req = siblingOf(c.src, c.Path, name)
		req.spec.Type, req.revision, req.contentID = c.Type, c.revision(), source.ID(required.Tree)
	} else {
		req = r.require(declared, name, manifest.Source{Location: required.Source, Path: required.Path, Version: required.Version, Ref: required.Ref})
	}
	req.locked = c.locked
	return req
}

func siblingOf(src source.Source, from, name string) requirement {
	return requirement{name: name, kind: sibling, spec: manifest.Source{Location: src.Location()}, src: src, from: from}
}

// readRequirement turns one item of a skill's list of requirements into a name
// and what the lock records for it.
func (r *Resolver) readRequirement(ctx context.Context, c *candidate, item string) (name string, _ lockfile.Requirement, _ error) {
	// Without revisions there are no siblings, and paths are relative to the skill.
	isRelative := !c.src.Versioned()
	bare, selector, isBare := cutBareName(item)
	switch {
	case isBare && isRelative:
		item = "../" + bare
	case isBare && selector == "":
		return r.readSibling(ctx, c, bare)
	case isBare:
		item = string(c.Source) + "@" + bare + selector
	}
	spec, err := manifest.ParseSource(item)
	switch {
	case err != nil:
		err = diag.New(diag.InvalidSkill, "one of its requirements is unreadable: %w", err)
	case spec.Page != "":
		err = diag.New(diag.InvalidSkill, "it requires a web page, %s; a requirement is written REPO//PATH#REF", spec)
	case !c.MayRequire(spec.Location) && !isBare:
		err = diag.New(diag.UnsafePath, "it requires the local path %s, which a remote skill may not", spec.Location).WithHint("ask its author to name a repository")
	case isRelative && strings.HasPrefix(string(spec.Location), "."):
		spec.Location = c.Source.Join(path.Join(c.Path, string(spec.Location)))
	}
	if err != nil {
		return "", lockfile.Requirement{}, err
	}
	if spec, err = r.identify(ctx, spec); err != nil {
		return "", lockfile.Requirement{}, diag.About("it requires "+spec.String(), err)
	}
	req := r.require(declared, "", spec)
	if err := r.name(ctx, &req); err != nil {
		return "", lockfile.Requirement{}, diag.About("it requires "+req.spec.String(), err)
	}
	return req.name, lockfile.Requirement{Source: req.spec.Location, Path: req.spec.Path, Version: spec.Version, Ref: spec.Ref}, nil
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

// SiblingName returns the skill of the same source that a requirement names, or "".
func SiblingName(item string) string {
	if name, _, ok := cutBareName(item); ok {
		return name
	}
	return ""
}

// Declares reports whether e's SKILL.md, parsed as doc, accounts for the
// requirement that e has under the given name.
func Declares(doc *skill.Document, e lockfile.Entry, name string) bool {
	locked := e.Requires[name]
	return slices.ContainsFunc(doc.Requires, func(item string) bool {
		if bare, selector, ok := cutBareName(item); ok && selector == "" {
			// A sibling that is required by its folder's name installs under its own.
			_, taken := e.Requires[bare]
			return locked.Source == "" && (bare == name || !taken)
		} else if ok {
			item = string(e.Source) + "@" + item
		}
		spec, err := manifest.ParseSource(item)
		return err == nil && spec.Location.Full() == locked.Source && spec.Version == locked.Version && spec.Ref == locked.Ref &&
			(spec.Path == "" || spec.Path == locked.Path)
	})
}

// name sets req.name to the name that the required skill installs under. If
// req names no skill, it means the source's only one, or else its root.
func (r *Resolver) name(ctx context.Context, req *requirement) (err error) {
	spec := &req.spec
	if spec.Path == "" && spec.Skill == "" && req.src.Versioned() {
		if spec.Skill, err = r.soleSkill(ctx, *spec); err != nil && !isAbsent(err) {
			return err
		}
		if spec.Skill == "" {
			spec.Path = "."
		}
	}
	if req.name = cmp.Or(spec.Skill, path.Base(strings.TrimPrefix(spec.Path, "."))); req.name == "." {
		req.name = spec.Location.Name()
	}
	for _, name := range slices.Sorted(maps.Keys(r.locked)) {
		if old := r.locked[name][0]; old.UpstreamName == "" && old.src.Versioned() && old.canMeet(*req) && (spec.Path != "" || name == req.name) {
			req.name = name
			return nil
		}
	}
	c, err := r.best(ctx, *req)
	switch {
	case (isAbsent(err) || diag.CodeOf(err) == diag.Policy) && skill.CheckFolderName(req.name) == nil:
		return nil // the solver will report it, with the chain that led here
	case err != nil, c.locked:
		return err
	case c.upstream.Name() == "":
		return diag.New(diag.InvalidSkill, "that skill has no name that can be a folder's")
	}
	req.name = c.upstream.Name()
	return nil
}

// soleSkill returns the name of a source's only skill, or "" if it has none or several.
func (r *Resolver) soleSkill(ctx context.Context, spec manifest.Source) (string, error) {
	if r.verifying && spec.Ref == "" {
		// The source may have gained skills since this one was locked.
		for _, name := range slices.Sorted(maps.Keys(r.locked)) {
			if old := r.locked[name][0]; old.revision() != source.Current && old.Source.Same(spec.Location) {
				if sole, err := r.soleSkill(ctx, manifest.Source{Location: spec.Location, Ref: old.Commit}); sole != "" || err != nil {
					return sole, err
				}
			}
		}
	}
	browser, err := r.Browse(ctx, spec)
	if err != nil {
		return "", err
	}
	listing, err := browser.List(ctx)
	// Skills that are not offered count too, or an existing lock would change its meaning.
	if offers := slices.DeleteFunc(listing.Offers(""), func(o source.Offer) bool { return o.Err != nil }); len(offers) == 1 {
		return offers[0].Name, nil
	}
	return "", err
}

func (r *Resolver) readSibling(ctx context.Context, c *candidate, name string) (string, lockfile.Requirement, error) {
	snapshot, err := c.src.Open(ctx, c.revision())
	if err != nil {
		return "", lockfile.Requirement{}, err
	}
	found, err := r.locate(ctx, siblingOf(c.src, c.Path, name), snapshot)
	var contentID source.ID
	if err == nil && c.revision() != source.Current { // without history, a sibling cannot be had as it once was
		contentID, err = snapshot.ContentID(ctx, found.Path)
	}
	if err != nil {
		if err = diag.About("it requires "+name, err); isAbsent(err) {
			err = DeadEnd{Err: err}
		}
		return "", lockfile.Requirement{}, err
	}
	return cmp.Or(found.Name(), name), lockfile.Requirement{Tree: string(contentID)}, nil
}
