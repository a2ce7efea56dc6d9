package resolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// This file keeps the search away from the versions that the project's policy
// refuses. Licences and capabilities take a skill's files, so the caller checks those.

// Candidates is inOrder, less the versions that the rules refuse. The first
// refusal becomes a dead end, which explains a search that finds nothing else.
func (p provider) Candidates(ctx context.Context, name string, req requirement) iter.Seq2[*candidate, error] {
	if p.Rules.IsEmpty() {
		return p.inOrder(ctx, name, req)
	}
	return func(yield func(*candidate, error) bool) {
		var first error
		for c, err := range p.inOrder(ctx, name, req) {
			if err == nil {
				err = blame(name, p.checkRules(ctx, req, c))
			}
			if isAbsent(err) { // the skill may be only in the versions that were passed over
				err = cmp.Or(p.refused[name], err)
			}
			if refusal := refusalIn(err); refusal != nil {
				if first = cmp.Or(first, refusal); c != nil && !c.locked {
					p.noteRefused(name, c.revision(), refusal)
				}
			} else if !yield(c, err) {
				return
			}
		}
		if first != nil {
			yield(nil, DeadEnd{Err: first})
		}
	}
}

// refusalIn returns the policy's refusal that err wraps, or nil.
func refusalIn(err error) (refusal error) {
	for ; diag.CodeOf(err) == diag.Policy; err = errors.Unwrap(err) {
		if e, ok := err.(*diag.Error); ok && e.Skills == nil { //nolint:errorlint // each link of the chain is looked at
			return e
		}
	}
	return nil
}

// noteRefused records why the named skill was kept from a revision, unless it is locked there.
func (r *Resolver) noteRefused(name string, id source.ID, refusal error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if id == source.Current || !r.isLockedAt(name, id) {
		r.refused[name] = cmp.Or(r.refused[name], refusal)
	}
}

func (r *Resolver) isLockedAt(name string, id source.ID) bool {
	return slices.ContainsFunc(r.locked[name], func(c *candidate) bool { return c.revision() == id })
}

// checkRules refuses a candidate. It lets a locked one stay unless that is being
// upgraded, so that violations can be repaired one at a time.
func (r *Resolver) checkRules(ctx context.Context, req requirement, c *candidate) error {
	isMoving := r.Policy[c.Name] == Upgrade
	pin := c.Pin
	if !c.locked {
		pin.UpstreamName = c.upstream.Label()
	}
	switch {
	case !c.src.Versioned():
		return nil // it has no other version, so the caller's check is enough
	case c.locked && !isMoving && !r.LeavesDenied:
		return nil
	case c.locked && !isMoving:
		return r.Rules.CheckDenied(pin)
	}
	if err := cmp.Or(r.Rules.CheckSource(c.Source), r.Rules.CheckDenied(pin)); err != nil {
		return err
	}
	if err := r.CheckAliases(ctx, pin); err != nil {
		return err
	}
	// A sibling is as old as the skill that requires it.
	if c.locked || req.kind == sibling || c.Type != "" && c.Source.IsLocal() {
		return nil
	}
	return r.checkAge(ctx, c.Name, c.src, c.revision(), c.Version)
}

// needsLicense reports whether c has no licence on record, and the rules depend on it.
func (r *Resolver) needsLicense(c *candidate) bool {
	return c.License == "" && r.Rules.LimitsLicenses() && (c.rebuild || !c.locked)
}

func (r *Resolver) checkAge(ctx context.Context, name string, src source.Source, id source.ID, version string) error {
	if _, ok := r.Rules.Cutoff(); !ok || id != source.Current && r.isLockedAt(name, id) {
		return nil
	}
	snapshot, err := src.Open(ctx, id)
	if err != nil {
		return err
	}
	return r.Rules.CheckAge(cmp.Or(version, snapshot.PseudoVersion()), snapshot.Time())
}

// CheckAliases asks pin's source whether pin is a denied release under another
// name. It is if it has that release's commit. A commit that is no release is
// also denied if only denied releases have its files.
func (r *Resolver) CheckAliases(ctx context.Context, pin lockfile.Pin) error {
	denials, src := r.Rules.DenialsOf(pin), r.sourceOf(pin)
	if !denials.HasRanges() || pin.Commit == "" {
		return nil
	}
	all, err := src.Releases(ctx)
	if err != nil {
		return err
	}
	releases, _ := all.Of(cmp.Or(pin.UpstreamName, pin.Name), pin.Path, path.Base(pin.Path))
	var denied, others []source.Revision
	for _, rev := range releases {
		switch err := denials.Check(rev.Version, string(rev.ID)); {
		case err != nil && rev.ID == source.ID(pin.Commit):
			return err
		case err != nil:
			denied = append(denied, rev)
		default:
			others = append(others, rev)
		}
	}
	if slices.Contains(idsOf(others), source.ID(pin.Commit)) {
		return nil
	}
	same, err := withSameFiles(ctx, src, pin, denied)
	if same == nil {
		return err
	}
	if allowed, err := withSameFiles(ctx, src, pin, others); allowed != nil || err != nil {
		return err
	}
	refusal := diag.Split(denials.Check(same.Version, string(same.ID)))[0]
	return refusal.WithDetails(fmt.Sprintf("the commit %s has the same files for it as %s", source.ID(pin.Commit).Short(), same.Label))
}

// withSameFiles returns a release that has pin's files, or nil.
func withSameFiles(ctx context.Context, src source.Source, pin lockfile.Pin, releases []source.Revision) (*source.Revision, error) {
	_ = source.Prefetch(ctx, src, append(idsOf(releases), source.ID(pin.Commit)), false) // Open meets any error again
	pinned, err := src.Open(ctx, source.ID(pin.Commit))
	if err != nil {
		return nil, err
	}
	for _, rev := range releases {
		switch release, err := src.Open(ctx, rev.ID); {
		case diag.CodeOf(err) == diag.ContentGone: // a git tag need not name a commit
		case err != nil:
			return nil, err
		case release.Has(pin.Path) && pinned.Same(ctx, pin.Path, release, nil):
			return &rev, nil
		}
	}
	return nil, nil
}

// skipRefused drops the releases of req's skill that come before the first one
// that the rules allow. It fails if they allow none. It takes few requests,
// whereas making a candidate of each release would take two for each.
func (r *Resolver) skipRefused(ctx context.Context, req requirement, releases []source.Revision) ([]source.Revision, error) {
	pin := lockfile.Pin{Name: req.name, Entry: lockfile.Entry{Source: req.spec.Location, Path: cmp.Or(req.spec.Path, r.knownPath(req.name), req.name)}}
	if old := r.followable(req); old != nil {
		pin = old.Pin
	}
	denials := r.Rules.DenialsOf(pin)
	_, hasCutoff := r.Rules.Cutoff()
	var first error
	fetched := 0
	for i, rev := range releases {
		err := denials.Check(rev.Version, string(rev.ID))
		if err == nil && hasCutoff {
			if i >= fetched {
				fetched = min(len(releases), 8*(i+1))
				_ = source.Prefetch(ctx, req.src, idsOf(releases[i:fetched]), false) // checkAge meets any error again
			}
			err = r.checkAge(ctx, req.name, req.src, rev.ID, rev.Version.String())
		}
		if diag.CodeOf(err) != diag.Policy {
			return releases[i:], nil
		}
		if first = cmp.Or(first, err); req.spec.Version != "" {
			r.noteRefused(req.name, rev.ID, err)
		}
	}
	return nil, first
}

// statAged is stat, but takes a branch back to its newest revision that is old
// enough. It leaves a tag, a commit and a marketplace's pin as they are.
func (r *Resolver) statAged(ctx context.Context, req requirement) (source.Revision, string, error) {
	rev, path, err := stat(ctx, req)
	cutoff, hasCutoff := r.Rules.Cutoff()
	rewinder, canRewind := req.src.(source.Rewinder)
	if err != nil || !hasCutoff || !canRewind || req.spec.Plugin.Name != "" {
		return rev, path, err
	}
	spec, _ := source.SplitPage(ctx, req.src, req.spec) // stat has done it once
	refusal := r.checkAge(ctx, req.name, req.src, rev.ID, "")
	if diag.CodeOf(refusal) != diag.Policy || rev.Label != "" || rev.ID.IsNamedBy(spec.Ref) {
		return rev, path, nil
	}
	snapshot, _ := req.src.Open(ctx, rev.ID) // checkAge has opened it
	if slices.ContainsFunc(r.locked[req.name], func(old *candidate) bool {
		return old.isSound() && wasLockedFor(req, old) && r.isUnchanged(ctx, old, snapshot, map[string]bool{})
	}) {
		return rev, path, nil // the recent commits do not touch the skill
	}
	r.noteRefused(req.name, rev.ID, refusal)
	// An update never goes back, so a locked revision ends the walk.
	id, err := rewinder.Rewind(ctx, rev.ID, cutoff, func(id source.ID) bool { return r.isLockedAt(req.name, id) })
	return source.Revision{ID: cmp.Or(id, rev.ID)}, path, err
}
