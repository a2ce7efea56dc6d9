package pin

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// A provider answers the search's questions, from the lock where it can.
type provider struct{ *Resolver }

// Candidates puts the locked and the fresh versions in the order that the
// skill's policy asks for.
func (p provider) Candidates(ctx context.Context, name string, req requirement) iter.Seq2[*candidate, error] {
	return func(yield func(*candidate, error) bool) {
		if p.insisted != nil && p.insisted.Name == name {
			yield(p.insisted, nil)
			return
		}
		var locked []*candidate
		if !p.isFolder(req) {
			locked = p.locked[name]
		}
		// yieldLocked yields the pins that are at least as new as version.
		yieldLocked := func(version string) bool {
			for len(locked) > 0 && compareVersions(locked[0].Version, version) >= 0 {
				if !yield(locked[0], nil) {
					return false
				}
				locked = locked[1:]
			}
			return true
		}
		policy := p.Policy[name]
		if policy == Freeze && !p.isFolder(req) {
			yieldLocked("")
			return
		}
		locked = slices.DeleteFunc(slices.Clone(locked), func(c *candidate) bool { return c.fault.IsFalse() })
		freshFirst := policy == Move || policy == Follow
		if req.kind == sibling {
			// It goes along with the skill that requires it.
			freshFirst = !req.locked || len(locked) > 0 && !locked[0].isSound()
		}
		if !freshFirst && !yieldLocked("") {
			return
		}
		for c, err := range p.fresh(ctx, req) {
			if err == nil && (policy == Hold || policy == Follow) && !c.IsFolder() && !p.hasLockedFiles(c) {
				continue
			}
			// An update never goes back, even if upstream has withdrawn the locked release.
			if err == nil && req.source.Version != "" && len(locked) > 0 && locked[0].Tag != c.Tag && !yieldLocked(c.Version) {
				return
			}
			if !yield(c, blame(name, err)) {
				return
			}
		}
		yieldLocked("")
	}
}

func (p provider) isFolder(req requirement) bool {
	return req.kind != sibling && p.library.IsFolder(req.source)
}

func (p provider) hasLockedFiles(c *candidate) bool {
	return slices.ContainsFunc(p.locked[c.Name], func(old *candidate) bool { return old.Tree == c.Tree && c.Tree != "" })
}

// blame names the skill in an error that ends the search.
func blame(name string, err error) error {
	if _, dead := errors.AsType[resolve.DeadEnd](err); err == nil || dead {
		return err
	}
	return diag.About(name, err)
}

func (p provider) Allows(ctx context.Context, req requirement, c *candidate) (bool, error) {
	allowed, err := p.allows(ctx, req, c)
	if diag.CodeOf(err) == diag.RefNotFound {
		return false, nil // Candidates says why
	}
	return allowed, blame(c.Name, err)
}

func (p provider) allows(ctx context.Context, req requirement, c *candidate) (bool, error) {
	src := req.source
	switch {
	case p.isFolder(req) != c.IsFolder():
		return false, nil
	case req.kind == sibling:
		return p.allowsSibling(ctx, req, c)
	case p.wasLockedFor(req, c):
		return true, nil
	case !c.IsAt(src.Location, src.Path) && !p.hasMoved(req, c), !c.Meets(src.Version, src.Ref):
		return false, nil
	case c.IsFolder(), src.Version != "", req.kind == declared && src.Ref == "", req.kind == direct && p.Seeds[c.Name] != nil:
		return true, nil
	}
	commit, path, err := p.commitOf(ctx, src)
	return c.Commit == string(commit) && (src.Page == "" || c.Path == path || p.hasMoved(req, c)), err
}

// hasMoved reports whether c may be the locked skill at a new path.
func (p provider) hasMoved(req requirement, c *candidate) bool {
	return req.kind == direct && c.Source.Same(req.source.Location) && p.mayFollow(req) != nil
}

// wasLockedFor reports whether the lock already has c as the answer to req,
// in which case no branch that has moved since can count against it.
func (r *Resolver) wasLockedFor(req requirement, c *candidate) bool {
	src := req.source
	switch {
	case !c.locked || !c.IsAt(src.Location, src.Path) || !c.Meets(src.Version, src.Ref):
		return false
	case src.Version != "", req.kind == declared && (req.locked || src.Ref == ""):
		return true
	case c.Requested == nil:
		return src.Ref+src.Page == ""
	}
	return *c.Requested == *lockfile.RequestedBy(src)
}

func (p provider) allowsSibling(ctx context.Context, req requirement, c *candidate) (bool, error) {
	switch {
	case !c.Source.Same(req.source.Location) || git.ID(c.Tree) != req.tree:
		return false, nil
	case req.tree != "" || git.ID(c.Commit) == req.commit || req.locked && c.locked:
		return true, nil
	}
	repo := p.library.Repo(req.source.Location)
	wanted, err := repo.At(ctx, req.commit)
	if err != nil {
		return false, err
	}
	has, err := repo.At(ctx, git.ID(c.Commit))
	return err == nil && wanted.SameSkill(ctx, c.Path, has, nil), err
}

func (p provider) Requires(ctx context.Context, c *candidate) ([]need, error) {
	if !c.needsKnown {
		c.needs, c.needsErr = p.needsOf(ctx, c)
		c.needsKnown = true
	}
	return c.needs, blame(c.Name, c.needsErr)
}
