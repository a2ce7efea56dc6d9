package ops

import (
	"cmp"
	"context"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/preset"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// selectPresets returns the remote presets that args name, or all if there are no
// args. It also returns the args that are left to name skills.
func (w *Workspace) selectPresets(args []string) (presets []manifest.Preset, rest []string) {
	all := w.Manifest.Inheritance.Remote
	if len(args) == 0 {
		return all, nil
	}
	for _, arg := range args {
		spec, err := manifest.ParseSource(arg)
		named := slices.DeleteFunc(slices.Clone(all), func(p manifest.Preset) bool {
			return err != nil || !spec.Location.Same(p.Location) || cmp.Or(spec.Path, p.Path) != p.Path ||
				cmp.Or(spec.Version, p.Version) != p.Version || cmp.Or(spec.Ref, p.Ref) != p.Ref
		})
		// A repository may hold skills as well as presets.
		if _, err := w.selectSkills([]string{arg}, w.lock.Names()); len(named) == 0 || err == nil {
			rest = append(rest, arg)
		}
		presets = append(presets, named...)
	}
	return presets, rest
}

// movePresets moves the selected presets to their best versions, and with
// moveRanges also their ranges. One that cannot be read is skipped.
func (u *upgrade) movePresets(ctx context.Context, moveRanges bool) error {
	if len(u.presets) == 0 {
		return nil
	}
	u.prefetchPresets(ctx, u.presets, nil)
	own := u.Own.Clone()
	for i, p := range own.Extends {
		if !moveRanges || p.Version == "" || !slices.Contains(u.presets, p) {
			continue
		}
		versions, _ := manifest.ParseRange(p.Version) // the manifest has only valid ones
		if latest := preset.Open(u.fetcher.Sources, p).Latest(ctx, u.rules); latest != nil && !versions.Check(latest) && !isAbove(u.Presets[p.String()].Version, latest) {
			p.Version = "^" + latest.String()
			own.SetExtends(i, p)
		}
	}
	return u.inherit(own, func(remote preset.Remote, locked *lockfile.Preset) (*lockfile.Preset, error) {
		if locked != nil && !slices.Contains(u.presets, remote.Preset) {
			return locked, nil
		}
		// The locked copy is not trusted here, so an update repairs one that was edited.
		newest, err := u.newestPreset(ctx, remote, nil)
		switch {
		case locked == nil:
			return newest, err
		case err != nil:
			u.req.skipped = append(u.req.skipped, Skipped{remote.String(), diag.About(remote.String(), err)})
			return locked, nil
		case newest.Hash == locked.Hash && newest.Tag == "" && remote.Verify(ctx, *locked) == nil:
			return locked, nil // a branch that moved without touching the preset is no update
		case newest.Hash != locked.Hash && newest.Commit == locked.Commit:
			u.ui.Warn(diag.New(diag.HashMismatch, "%s: the lock's copy of it is not what its commit has", remote.Preset))
		}
		return newest, nil
	})
}

func isAbove(locked string, release *semver.Version) bool {
	v, err := semver.NewVersion(locked)
	return err == nil && v.GreaterThan(release)
}

// selectPins moves the presets that args name, and sets the skills to move. It
// returns the names of those, or nil for all.
func (u *upgrade) selectPins(ctx context.Context, args []string, moveRanges bool) (names []string, err error) {
	if u.presets, names = u.selectPresets(args); len(names) > 0 {
		if names, err = u.selectSkills(names, u.lock.Names()); err != nil {
			return nil, err
		}
	}
	if err := u.movePresets(ctx, moveRanges); err != nil {
		return nil, err
	}
	if len(args) > 0 {
		u.heedNewestDenials(ctx)
	}
	// If the new version of a preset denies a locked skill, that skill is updated too.
	if len(args) > 0 && len(u.presets) > 0 {
		names = distinct(append(names, slices.DeleteFunc(u.lock.Names(), func(name string) bool {
			return u.rules.CheckDenied(lockfile.Pin{Name: name, Entry: u.lock.Skills[name]}) == nil
		})...))
	}
	if len(args) == 0 || len(names) > 0 {
		u.pins, err = u.Workspace.pins(names)
	}
	return names, err
}

// outdatedPresets returns the selected presets that are not known to be current.
func (u *upgrade) outdatedPresets(ctx context.Context) (outdated []OutdatedSkill) {
	for _, p := range u.presets {
		key := p.String()
		old, isLocked := u.lock.Presets[key]
		now, stays := u.Presets[key]
		if !isLocked || !stays {
			continue
		}
		s := OutdatedSkill{Name: key, Current: old.Version, Wanted: now.Version, Latest: now.Version, IsPreset: true}
		if p.Version != "" {
			if latest := preset.Open(u.fetcher.Sources, p).Latest(ctx, u.rules); latest != nil && !isAbove(now.Version, latest) {
				s.Latest = latest.String()
			}
		}
		switch {
		case u.req.wasSkipped(key):
			s.Wanted, s.Latest, s.Status = "", "", Unchecked
		case old.Commit == now.Commit && old.Hash != now.Hash:
			s.Status = Mismatch
			u.req.skipped = append(u.req.skipped, Skipped{key, diag.New(diag.HashMismatch, "the lock's copy of it is not what its commit has")})
		case old.Tag != "" && old.Tag == now.Tag && old.Commit != now.Commit:
			s.Status = TagMoved
		case old.Commit != now.Commit || s.Latest != s.Current:
			s.Status = Behind
		default:
			continue
		}
		outdated = append(outdated, s)
	}
	return outdated
}
