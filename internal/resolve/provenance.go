package resolve

import (
	"cmp"
	"context"
	"path"
	"slices"

	"golang.org/x/mod/module"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// requests lists what the manifest and the locked skills ask of the named skill.
func (v *verifier) requests(name string) []requirement {
	var all []requirement
	if want, ok := v.manifest.Skills[name]; ok {
		all = append(all, v.require(direct, name, want.Source))
	}
	for _, parent := range v.parents[name] {
		all = append(all, v.requirementOf(v.locked[parent][0], name))
	}
	return all
}

// checkPath checks that c's folder is the one that was asked for. A request
// with a path needs no check here, because the lock would be stale.
func (v *verifier) checkPath(ctx context.Context, c *candidate) Fault {
	requests := v.requests(c.Name)
	if len(requests) == 0 {
		return Fault{}
	}
	req := requests[0]
	if req.src.Versioned() != v.src.Versioned() {
		return newFault(Misplaced, "the lock mistakes a repository for a folder, or a folder for a repository")
	}
	if slices.ContainsFunc(requests, func(r requirement) bool { return r.spec.Path != "" }) {
		return Fault{}
	}
	var found source.Skill
	var err error
	switch {
	case !v.src.Versioned():
		var current *candidate
		if current, err = v.current(ctx, req); err == nil && c.IsAt(current.Source, current.Path) {
			return Fault{}
		}
	case req.spec.Page != "":
		_, found.Path, err = stat(ctx, req)
	case c.upstream.IsNamed(c.Name) && (v.depth == Quick || c.revision() == source.Current || req.kind == sibling && path.Dir(req.from) == path.Dir(c.Path)):
		return Fault{}
	case v.depth == Full || req.spec.Skill != "":
		found, err = v.findByName(ctx, cmp.Or(req.spec.Skill, req.name), c)
	}
	if code := diag.CodeOf(err); err != nil && code != diag.SkillNotFound && code != diag.ChoiceNeeded {
		return faultOf(err)
	}
	if found.Path == "" || found.Path != c.Path {
		return newFault(Misplaced, "the lock has the folder %s, which is not the skill that was asked for", cmp.Or(c.Path, "."))
	}
	return Fault{}
}

// findByName finds a skill by name at c's revision. An update stays with the
// locked folder when upstream adds another skill of that name. So c's folder is
// also the answer if it won at some earlier revision.
func (v *verifier) findByName(ctx context.Context, name string, c *candidate) (source.Skill, error) {
	snapshot, err := v.src.Open(ctx, c.revision())
	if err != nil {
		return source.Skill{}, err
	}
	listing, err := snapshot.List(ctx)
	if err != nil {
		return source.Skill{}, err
	}
	historian, hasHistory := v.src.(source.Historian)
	wins := func(listing source.Listing) bool {
		found, _ := listing.Pick(name)
		return found.Path == c.Path || listing.IsNearest(name, c.Path)
	}
	if wins(listing) {
		return source.Skill{Path: c.Path}, nil
	} else if !c.upstream.IsNamed(name) || !hasHistory {
		return source.Skill{}, nil
	}
	history, err := historian.History(ctx, c.revision(), true)
	for _, id := range history {
		then, err := v.src.Open(ctx, id)
		if err != nil {
			return source.Skill{}, err
		}
		if wins(listing.Only(name, func(s source.Skill) bool { return then.Has(s.Path) })) {
			return source.Skill{Path: c.Path}, nil
		}
	}
	return source.Skill{}, err
}

// checkVersion checks pin's version and tag against its revision.
func (v *verifier) checkVersion(ctx context.Context, pin lockfile.Pin, upstream source.Skill) Fault {
	locked := source.ID(pin.Commit)
	snapshot, err := v.src.Open(ctx, locked)
	if err != nil {
		return faultOf(err)
	}
	var tag source.Revision
	if pin.Tag != "" {
		if tag, err = v.src.Stat(ctx, pin.Tag); err != nil && !isAbsent(err) {
			return faultOf(err)
		} else if tag.Label != pin.Tag {
			return newFault(Withdrawn, "%s has withdrawn the tag %s, or never had it", pin.Source.Short(), pin.Tag)
		}
	}
	if version := versionOf(tag, snapshot, source.ID(pin.ContentID())); pin.Version != version {
		return newFault(Mismatch, "the lock says that it is version %s, but its other fields make it %s", pin.Version, version)
	}

	isRequested := slices.ContainsFunc(v.requests(pin.Name), func(req requirement) bool {
		rev, _, _ := stat(ctx, req)
		return req.spec.Ref+req.spec.Page != "" && rev.Label == pin.Tag
	})
	names := []string{pin.Name, upstream.Label(), upstream.Folder, upstream.Path}
	switch {
	case pin.Tag == "", tag.Version == nil && isRequested: // a tag such as "stable" may move, as a branch does
		return Fault{}
	case !isRequested && tag.Family != "" && !slices.Contains(names, tag.Family):
		return newFault(Mismatch, "the tag %s is not a release of this skill", pin.Tag)
	case tag.ID != locked:
		return newFault(TagMoved, "the tag %s names the commit %s, not the locked %s", pin.Tag, tag.ID.Short(), locked.Short())
	case isRequested || tag.Version == nil || tag.Family != "" || v.depth == Quick:
		return Fault{}
	}
	// The source's releases count only until the skill has some of its own.
	all, err := v.src.Releases(ctx)
	releases, hasOwn := all.Of(names...)
	for i := 0; hasOwn && err == nil && i < len(releases); i++ {
		var isEarlier bool
		if isEarlier, err = v.descendsFrom(ctx, locked, releases[i].ID); isEarlier {
			return newFault(Mismatch, "the tag %s is not a release of this skill, which has its own, such as %s", pin.Tag, releases[i].Label)
		}
	}
	return faultOf(err)
}

// checkRevision checks that pin's revision is, or once was, the one at each ref
// that is asked for. A range needs no check here: the version is in it, or the
// lock would be stale, and checkVersion has tied the version to the revision.
func (v *verifier) checkRevision(ctx context.Context, pin lockfile.Pin) Fault {
	locked, requests := source.ID(pin.Commit), v.requests(pin.Name)
	takesAny := func(r requirement) bool { return r.kind == declared && r.spec.Ref == "" }
	isRelease := pin.Tag != "" && !module.IsPseudoVersion(pin.Version)
	isChosen := isRelease || slices.ContainsFunc(requests, func(r requirement) bool { return !takesAny(r) })
	for _, req := range requests {
		var ok bool
		var err error
		switch {
		case req.spec.Version != "" || takesAny(req) && isChosen:
			continue
		case req.kind == sibling:
			if ok, err = allowsSibling(ctx, req, &candidate{Pin: pin}); !ok && err == nil {
				return newFault(Mismatch, "its files are not those that the commit of %s has", req.from)
			}
		default:
			if ok, err = v.isOnRef(ctx, req, locked); !ok && err == nil {
				return newFault(Mismatch, "the commit %s is not on %s", locked.Short(), lockfile.RequestedBy(req.spec))
			}
		}
		if err != nil {
			return faultOf(err)
		}
	}
	if _, hasHistory := v.src.(source.Historian); isRelease || !hasHistory {
		return Fault{}
	}
	// A server also serves the commits of forks and pull requests.
	ok, err := v.descendsFrom(ctx, "", locked)
	if !ok && err == nil {
		return newFault(Withdrawn, "the commit %s is on no branch or tag of %s", locked.Short(), pin.Source.Short())
	}
	return faultOf(err)
}

// isOnRef reports whether req's ref names the revision or, if it is a ref that
// moves, has that in its history.
func (v *verifier) isOnRef(ctx context.Context, req requirement, id source.ID) (bool, error) {
	spec, err := source.SplitPage(ctx, v.src, req.spec)
	if err != nil {
		return false, err
	}
	tip, err := v.src.Stat(ctx, spec.Ref)
	if err != nil || tip.Version != nil || tip.ID.IsNamedBy(spec.Ref) {
		return tip.ID == id, err
	}
	return v.descendsFrom(ctx, tip.ID, id)
}

// descendsFrom reports whether id is tip or one of its ancestors. An empty tip
// stands for every ref. It fetches the history only if the answer needs it.
func (v *verifier) descendsFrom(ctx context.Context, tip, id source.ID) (ok bool, err error) {
	if head, _ := v.src.Stat(ctx, ""); id == tip || tip == "" && id == head.ID {
		return true, nil
	}
	if historian, ok := v.src.(source.Historian); ok && v.histories[tip] == nil {
		v.histories[tip], err = historian.History(ctx, tip, false)
	}
	return slices.Contains(v.histories[tip], id), err
}
