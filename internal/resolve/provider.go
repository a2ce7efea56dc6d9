package resolve

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// A provider answers the solver's questions, from the lock where it can.
type provider struct{ *Resolver }

// inOrder orders the locked and the upstream versions by the skill's policy.
func (p provider) inOrder(ctx context.Context, name string, req requirement) iter.Seq2[*candidate, error] {
	return func(yield func(*candidate, error) bool) {
		if p.forced != nil && p.forced.Name == name {
			yield(p.forced, nil)
			return
		}
		// A source without revisions may have changed, so it is always read again.
		var locked []*candidate
		if req.src.Versioned() {
			locked = p.locked[name]
		}
		// yieldLocked yields the locked versions that are at least as high as version.
		yieldLocked := func(version string) bool {
			for ; len(locked) > 0 && compareVersions(locked[0].Version, version) >= 0; locked = locked[1:] {
				if !yield(locked[0], nil) {
					return false
				}
			}
			return true
		}
		policy := p.Policy[name]
		if policy == Frozen && req.src.Versioned() {
			yieldLocked("")
			return
		}
		locked = slices.DeleteFunc(slices.Clone(locked), func(c *candidate) bool { return c.fault.IsFalse() })
		upstreamFirst := policy == Upgrade || policy == SameContentLatest
		if req.kind == sibling {
			// A sibling moves along with the skill that requires it.
			upstreamFirst = !req.locked || len(locked) > 0 && !locked[0].isSound() || upstreamFirst && req.revision == source.Current
		}
		if !upstreamFirst && !yieldLocked("") {
			return
		}
		keepsContent := (policy == SameContent || policy == SameContentLatest) && req.src.Versioned()
		for c, err := range p.upstream(ctx, req) {
			if err == nil && keepsContent && !p.hasLockedContent(c) {
				continue
			}
			// An update never goes back, even if upstream has withdrawn the locked release.
			if err == nil && req.spec.Version != "" && len(locked) > 0 && locked[0].Tag != c.Tag && !yieldLocked(c.Version) {
				return
			}
			if !yield(c, blame(name, err)) {
				return
			}
		}
		yieldLocked("")
	}
}

func (p provider) hasLockedContent(c *candidate) bool {
	return c.ContentID() != "" && slices.ContainsFunc(p.locked[c.Name], func(old *candidate) bool { return old.ContentID() == c.ContentID() })
}

// blame adds the skill's name to an error that ends the search.
func blame(name string, err error) error {
	if _, dead := errors.AsType[DeadEnd](err); err == nil || dead {
		return err
	}
	return diag.About(name, err)
}

func (p provider) Allows(ctx context.Context, req requirement, c *candidate) (bool, error) {
	allowed, err := p.allows(ctx, req, c)
	if diag.CodeOf(err) == diag.RefNotFound {
		return false, nil // Candidates reports it
	}
	return allowed, blame(c.Name, err)
}

func (p provider) allows(ctx context.Context, req requirement, c *candidate) (bool, error) {
	hasMoved := req.kind == direct && c.Source.Same(req.spec.Location) && p.followable(req) != nil
	switch {
	case !c.hasKindOf(req):
		return false, nil
	case req.kind == sibling:
		return allowsSibling(ctx, req, c)
	case wasLockedFor(req, c):
		return true, nil
	case !c.canMeet(req) && !hasMoved, !c.Meets(req.spec.Version, req.spec.Ref):
		return false, nil
	case !c.src.Versioned(), req.spec.Version != "", req.kind == declared && req.spec.Ref == "", req.kind == direct && p.Seeds[c.Name] != nil:
		return true, nil
	}
	rev, path, err := p.statAged(ctx, req)
	return c.revision() == rev.ID && (req.spec.Page == "" || c.Path == path || hasMoved), err
}

// wasLockedFor reports whether the lock has c as the answer to req. If so, c
// stays valid even when its branch has moved on.
func wasLockedFor(req requirement, c *candidate) bool {
	spec := req.spec
	switch {
	case !c.locked || !c.IsAt(spec.Location, spec.Path) || !c.Meets(spec.Version, spec.Ref):
		return false
	case spec.Version != "", req.kind == declared && (req.locked || spec.Ref == ""):
		return true
	case c.Requested == nil:
		return spec.Ref+spec.Page+spec.Plugin.Name == ""
	}
	return *c.Requested == *lockfile.RequestedBy(spec)
}

// allowsSibling accepts any revision that has the same files for the sibling.
func allowsSibling(ctx context.Context, req requirement, c *candidate) (bool, error) {
	switch {
	case !c.Source.Same(req.spec.Location) || source.ID(c.Tree) != req.contentID:
		return false, nil
	case req.contentID != "" || c.revision() == req.revision || req.locked && c.locked:
		return true, nil
	}
	wanted, err := req.src.Open(ctx, req.revision)
	if err != nil {
		return false, err
	}
	has, err := req.src.Open(ctx, c.revision())
	return err == nil && wanted.Same(ctx, c.Path, has, nil), err
}

func (p provider) Requires(ctx context.Context, c *candidate) ([]need, error) {
	if c.needs == nil {
		c.needs = sync.OnceValues(func() ([]need, error) { return p.needsOf(ctx, c) })
	}
	needs, err := c.needs()
	return needs, blame(c.Name, err)
}
