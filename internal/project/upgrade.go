package project

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// An upgrade is a search for newer versions of some skills. One that cannot
// move, for whatever reason, stays as it is and does not stop the others.
type upgrade struct {
	*Project
	lock     *lockfile.Lock
	resolver *pin.Resolver
	pins     []lockfile.Pin       // those that are to move
	faults   map[string]pin.Fault // of the pins that their sources do not confirm
	stuck    []Skipped
	stale    map[string]bool           // their pins no longer fit the manifest, so they cannot stay
	ranges   map[string]manifest.Entry // as they were before widen
}

func (p *Project) newUpgrade(names []string) (*upgrade, error) {
	lock, err := p.begin(needManifest)
	if err != nil {
		return nil, err
	}
	u := &upgrade{Project: p, lock: lock, resolver: p.library.NewResolver(lock), ranges: map[string]manifest.Entry{}, stale: map[string]bool{}}
	if u.pins, err = p.pinsOf(lock, names); err != nil {
		return nil, err
	}
	// What the named skills need may have to move with them, and what is stale must.
	needed := lock.Closure(names...)
	for _, r := range lock.Stale(p.Manifest) {
		u.stale[r.Name] = true
	}
	for _, name := range p.Manifest.Names() {
		if !needed[name] && !u.stale[name] {
			u.resolver.Policy[name] = pin.Hold
			if slices.ContainsFunc(names, func(moving string) bool { return bringsSibling(lock, name, moving) }) {
				u.resolver.Policy[name] = pin.Follow
			}
		}
	}
	for _, moving := range u.pins {
		u.resolver.Policy[moving.Name] = pin.Move
	}
	return u, nil
}

// audit checks the moving pins against their sources, so that the search
// replaces any that is wrong. A local folder is read again in any case.
func (u *upgrade) audit(ctx context.Context, stale []lockfile.Reason, depth pin.Depth) {
	inGit := slices.DeleteFunc(withoutStale(u.pins, stale), lockfile.Pin.IsFolder)
	u.faults = u.resolver.Audit(ctx, u.Manifest, u.lock, inGit, depth)
}

func (u *upgrade) isStuck(name string) bool {
	return slices.ContainsFunc(u.stuck, func(s Skipped) bool { return s.Name == name })
}

// bringsSibling reports whether sibling has no versions but those of parent.
func bringsSibling(lock *lockfile.Lock, parent, sibling string) bool {
	e := lock.Skills[sibling]
	return e.Requested == nil && e.Source.Same(lock.Skills[parent].Source) && lock.Closure(parent)[sibling]
}

// freeze pins the moving skills that err blames, and reports whether there
// were any.
func (u *upgrade) freeze(err error) bool {
	before := len(u.stuck)
	for _, failure := range failuresOf(err) {
		// A skill that only came along, such as a new dependency, stops those that require it.
		culprits := failure.Skills
		if len(culprits) > 0 && u.resolver.Policy[culprits[0]] == pin.Move {
			culprits = culprits[:1]
		}
		for _, name := range culprits {
			if u.resolver.Policy[name] == pin.Move && !u.stale[name] && diag.CodeOf(failure) != diag.HashMismatch {
				u.resolver.Policy[name] = pin.Freeze
				u.stuck = append(u.stuck, Skipped{name, failure})
				if want, moved := u.ranges[name]; moved {
					u.Manifest.Set(name, want)
				}
			}
		}
	}
	return len(u.stuck) > before
}

// widen moves each range that excludes the latest release.
func (u *upgrade) widen(ctx context.Context) {
	for _, moving := range u.pins {
		want := u.Manifest.Skills[moving.Name]
		if ref := want.Source.Ref; ref != "" && ref == moving.Tag {
			u.ui().Notef("%s stays at the tag %s, which is its ref; give it a version in %s to follow releases.", moving.Name, ref, manifest.FileName)
		}
		if want.Source.Version == "" {
			continue
		}
		latest, ok, err := u.resolver.Latest(ctx, moving)
		if err != nil {
			u.freeze(diag.About(moving.Name, err))
		}
		if constraints, _ := manifest.ParseRange(want.Source.Version); ok && !constraints.Check(latest.Version) {
			u.ranges[moving.Name] = want
			want.Source.Version = "^" + latest.Version.String()
			u.Manifest.Set(moving.Name, want)
		}
	}
}

func (u *upgrade) resolve(ctx context.Context, latest bool) (*pin.Result, error) {
	u.resolver.WantsLatest = latest
	u.audit(ctx, u.library.Stale(ctx, u.Manifest, u.lock), pin.Full)
	for _, old := range u.pins {
		if fault := u.faults[old.Name]; fault.IsFalse() {
			u.ui().Warn(diag.About(old.Name, fault.Err))
		}
	}
	if latest {
		_, _ = u.resolver.Choose(ctx, u.Manifest) // fetches every repository's refs at once
		u.widen(ctx)
	}
	for {
		resolved, err := u.resolver.Resolve(ctx, u.Manifest)
		if err == nil || ctx.Err() != nil || !u.freeze(err) {
			return resolved, err
		}
	}
}

// failure returns the error for the skills that are stuck, or nil.
func (u *upgrade) failure() error {
	if len(u.stuck) == 0 {
		return nil
	}
	first := failuresOf(u.stuck[0].Err)[0]
	err := diag.New(first.Code, "some skills stay as they are")
	err.Hint = first.Hint
	for _, s := range u.stuck {
		failure, verdict := failuresOf(s.Err)[0], "not updated"
		if isUnchecked(failure) {
			verdict = "unchecked"
		}
		err.WithDetails(fmt.Sprintf("%s is %s: %s", s.Name, verdict, strings.TrimPrefix(failure.Error(), s.Name+": ")))
		for _, line := range failure.Details {
			err.WithDetails("  " + line)
		}
	}
	return err
}

// isUnchecked reports whether err means that a source could not be asked.
func isUnchecked(err error) bool {
	return slices.Contains([]diag.Code{diag.Unreachable, diag.AccessDenied, diag.RepoNotFound, diag.Offline}, diag.CodeOf(err))
}
