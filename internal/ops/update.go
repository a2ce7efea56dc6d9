package ops

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/policy"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// UpdateOptions say which skills to update.
type UpdateOptions struct {
	Options
	// Names holds names, globs or sources; all skills, if empty. @RANGE after a name
	// or a glob replaces the range.
	Names  []string
	Latest bool // also move each range to the highest release
}

// Updated is one skill whose lock entry changes.
type Updated struct {
	Name     string
	Old, New *lockfile.Entry // nil for a dependency that is new, or no longer required
	// Before is nil if the old files can no longer be had.
	Before, After skill.Files
	Changes       []patch.Change
	Deprecated    *skill.Deprecation // in the new version
}

// Gained lists the capabilities that the new version has and the old one lacks.
func (u Updated) Gained() []skill.Capability {
	if u.New == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(u.New.Capabilities), func(c skill.Capability) bool {
		return u.Old != nil && slices.Contains(u.Old.Capabilities, c)
	})
}

// Update moves skills to the best versions in their ranges. A skill that cannot
// move stays as it is, and the others go ahead. The result's Skipped lists
// those that are still behind upstream. If a failure kept any there, an error
// comes with the result.
func Update(ctx context.Context, w *Workspace, opts UpdateOptions) (*Result, []Updated, error) {
	u, updates, err := w.resolveUpdate(ctx, opts)
	if err != nil {
		return nil, nil, err
	}
	clear(u.req.optional) // a refusal on disk holds back every skill
	result, err := w.apply(ctx, u.req)
	if err != nil {
		return result, nil, err
	}
	notices := u.deprecations(ctx)
	for _, name := range slices.Sorted(maps.Keys(notices)) {
		if built := u.req.next.Built[name]; built == nil || built.Deprecated == nil { // apply has warned of the others
			w.ui.Warn(policy.DeprecationWarning(name, *notices[name]))
		}
	}
	behind := u.explainNotUpdated(ctx, u.req.next.Skills)
	result.Skipped = slices.Concat(u.req.skipped, behind)
	return result, updates, u.failure()
}

// PreviewUpdate returns what Update would change, with the files.
func PreviewUpdate(ctx context.Context, w *Workspace, opts UpdateOptions) ([]Updated, error) {
	opts.Force = true // the new text is most worth reading where a patch conflicts with it
	u, updates, err := w.resolveUpdate(ctx, opts)
	if err != nil {
		return nil, err
	}
	u.explainNotUpdated(ctx, u.req.next.Skills)
	return updates, u.failure()
}

// An upgrade is a search for newer versions, which update and outdated share.
type upgrade struct {
	*Workspace
	req     *request
	pins    []lockfile.Pin    // the skills to move
	presets []manifest.Preset // the presets to move
	ranges  map[string]string // the new ones that the user gave, by name
	stale   []lockfile.Reason
	faults  map[string]resolve.Fault // of the pins that their sources do not confirm
}

// newUpgrade sets each skill's policy, and checks the pins against their sources
// so that the resolver replaces any that is wrong.
func (w *Workspace) newUpgrade(ctx context.Context, opts UpdateOptions, depth resolve.Depth) (_ *upgrade, err error) {
	if err := w.loadLock(ctx, needManifest); err != nil {
		return nil, err
	}
	u := &upgrade{Workspace: w, req: newRequest(opts.Options, modeEdit)}
	if depth == resolve.Full { // outdated changes no range
		if opts.Names, err = u.readRanges(opts.Names); err != nil {
			return nil, err
		}
	}
	purpose := ForUpdate
	if depth == resolve.Quick {
		purpose = ForOutdated
	}
	w.prefetchWithPresets(ctx, purpose, opts.Names)
	if opts.Names, err = u.selectPins(ctx, opts.Names, opts.Latest && depth == resolve.Full); err != nil {
		return nil, err
	}
	if u.stale, err = w.fetcher.Stale(ctx, w.Manifest, w.lock.Lock); err != nil {
		return nil, err
	}
	// A pin that no longer fits the manifest has to move, so it cannot be skipped.
	mustMove := map[string]bool{}
	for _, r := range w.lock.Stale(w.Manifest) {
		mustMove[r.Name] = true
	}
	isNamed := func(name string) bool {
		_, ok := slices.BinarySearch(opts.Names, name)
		return ok
	}
	r, needed := w.useResolver(u.req), w.lock.Closure(opts.Names...)
	for _, name := range w.Manifest.Names() {
		if !needed[name] && !mustMove[name] {
			r.Policy[name] = resolve.SameContent
			if slices.ContainsFunc(slices.Collect(maps.Keys(w.lock.Closure(name))), func(dep string) bool { return w.isSibling(name, dep) && isNamed(dep) }) {
				r.Policy[name] = resolve.SameContentLatest
			}
		}
	}
	for _, pin := range u.pins {
		if r.Policy[pin.Name] = resolve.Upgrade; !mustMove[pin.Name] {
			u.req.optional[pin.Name] = true
		}
	}
	r.WantsLatest, r.WantsNewSkills = opts.Latest, depth == resolve.Quick
	u.req.canSkip = func(err error) bool { return diag.CodeOf(err) != diag.HashMismatch }
	// A local folder needs no check, because it is read again in any case. A quick
	// check needs a commit; a pin with only a digest could not be checked without a download.
	isExempt := func(pin lockfile.Pin) bool { return pin.IsFolder() || depth == resolve.Quick && pin.Commit == "" }
	u.faults = r.Audit(ctx, w.Manifest, w.lock.Lock, slices.DeleteFunc(withoutStale(u.pins, u.stale), isExempt), depth)
	return u, nil
}

// isSibling reports whether a skill that parent requires gets its version only from parent.
func (w *Workspace) isSibling(parent, sibling string) bool {
	e := w.lock.Skills[sibling]
	return e.Requested == nil && e.Source.Same(w.lock.Skills[parent].Source)
}

func (w *Workspace) resolveUpdate(ctx context.Context, opts UpdateOptions) (*upgrade, []Updated, error) {
	u, err := w.newUpgrade(ctx, opts, resolve.Full)
	if err != nil {
		return nil, nil, err
	}
	for _, pin := range u.pins {
		if fault := u.faults[pin.Name]; fault.IsFalse() {
			w.ui.Warn(diag.About(pin.Name, fault.Err))
		}
	}
	if err := u.setRanges(); err != nil {
		return nil, nil, err
	}
	if opts.Latest {
		u.moveRanges(ctx, opts.Names)
	}
	if err := u.req.retry(ctx, func() error {
		next, err := w.resolve(ctx, u.req)
		if err == nil {
			u.settleLatest(next.Skills)
			_, err = w.resolve(ctx, u.req)
		}
		return err
	}); err != nil {
		return nil, nil, err
	}
	updates, err := u.updates(ctx, u.req.next)
	for _, up := range updates {
		if up.Old != nil && up.New != nil && up.New.UpstreamName != "" && up.New.UpstreamName != up.Old.UpstreamName {
			w.ui.Notef("Upstream has renamed %s to %s. It keeps the name %[1]s here.", up.Name, up.New.UpstreamName)
		}
	}
	return u, updates, err
}

// moveRanges moves each range that excludes the latest release. An inherited
// range is left to its preset, unless args has the skill's name.
func (u *upgrade) moveRanges(ctx context.Context, args []string) {
	for _, pin := range u.pins {
		if u.ranges[pin.Name] != "" {
			continue
		}
		want := u.Manifest.Skills[pin.Name]
		if ref := want.Source.Ref; ref != "" && ref == pin.Tag {
			u.ui.Notef("%s stays at the tag %s, which is its ref; give it a version in %s to follow releases.", pin.Name, ref, manifest.FileName)
		}
		if want.Source.Version == "" {
			continue
		}
		versions, _ := manifest.ParseRange(want.Source.Version) // the manifest has only valid ones
		switch latest, from := u.latest(ctx, pin, u.req.resolver.LatestAllowed), u.Manifest.InheritedFrom(pin.Name); {
		case latest == nil || versions.Check(latest):
		case from != "" && !slices.Contains(args, pin.Name):
			u.ui.Notef("%s keeps the range %s, since it comes from %s; to override that, run `skillpm update %s --latest`.", pin.Name, want.Source.Version, from, diag.Quote(pin.Name))
		default:
			want.Source.Version = "^" + latest.String()
			u.req.set(pin.Name, want)
		}
	}
}

// latest returns a skill's highest release, or nil. If the source cannot be
// asked, the skill is skipped.
func (u *upgrade) latest(ctx context.Context, pin lockfile.Pin, find func(context.Context, lockfile.Pin) (*semver.Version, error)) *semver.Version {
	latest, err := find(ctx, pin)
	if err != nil {
		u.req.dropBlamed(diag.About(pin.Name, err))
	}
	return latest
}

// updates lists how next differs from the lock.
func (u *upgrade) updates(ctx context.Context, next *resolution) ([]Updated, error) {
	var updates []Updated
	var replaced []lockfile.Pin
	for _, name := range u.skillNames(u.req, next) {
		update := Updated{Name: name}
		if old, ok := u.lock.Skills[name]; ok {
			update.Old = &old
		}
		if e, ok := next.Skills[name]; ok {
			built := next.Built[name]
			if built == nil || update.Old != nil && update.Old.Equal(e) {
				continue
			}
			update.New, update.After, update.Deprecated = &e, built.Files, built.Deprecated
		}
		if updates = append(updates, update); update.Old != nil {
			replaced = append(replaced, lockfile.Pin{Name: name, Entry: *update.Old})
		}
	}
	u.fetcher.Load(ctx, replaced) // in one batch, so that Find has them
	for i := range updates {
		update := &updates[i]
		var unknown, err error
		if update.Old != nil {
			update.Before, unknown = u.fetcher.Find(ctx, lockfile.Pin{Name: update.Name, Entry: *update.Old})
		}
		if unknown != nil {
			continue
		}
		if update.Changes, err = patch.Changes(update.Before, update.After); err != nil {
			return nil, err
		}
	}
	return updates, nil
}

// explainNotUpdated warns of each skill that stays behind upstream through no
// failure, and returns them. If a pin stays although it is false or could not be
// checked, that is a failure, and it is added to the request's skipped skills.
func (u *upgrade) explainNotUpdated(ctx context.Context, chosen map[string]lockfile.Entry) (behind []Skipped) {
	r, m, next := u.req.resolver, u.editedManifest(u.req), &lockfile.Lock{Skills: chosen}
	parents := next.Parents()
	for _, old := range u.pins {
		now, ok := chosen[old.Name]
		if !ok || r.Policy[old.Name] != resolve.Upgrade {
			continue
		}
		var why error
		switch fault := u.faults[old.Name]; {
		case r.Gone(old.Name) != nil:
			why = notUpdatedWarning(old.Name, now, r.Gone(old.Name))
		case fault.Err != nil && now.Equal(old.Entry) && (fault.Kind == resolve.Unchecked || fault.IsFalse()):
			u.req.skipped = append(u.req.skipped, Skipped{old.Name, diag.About(old.Name, fault.Err)})
		case fault.Err != nil && now.Equal(old.Entry):
			why = notUpdatedWarning(old.Name, now, fault.Err)
		default:
			if err := r.HeldBack(ctx, m, next, parents, old.Name); err != nil {
				why = u.heldBackWarning(old.Name, err)
			}
		}
		if why != nil {
			u.ui.Warn(why)
			behind = append(behind, Skipped{old.Name, why})
		}
	}
	return behind
}

// notUpdatedWarning explains why a skill stays at its locked version: it was
// deleted upstream, or its branch or release was.
func notUpdatedWarning(name string, locked lockfile.Entry, cause error) error {
	if diag.CodeOf(cause) == diag.SkillNotFound {
		return diag.New(diag.SkillNotFound, "%s is gone upstream, and stays at %s: %w", name, locked.Version, cause).
			WithHint("if you no longer want it, run `skillpm remove %s`", diag.Quote(name)).For(name)
	}
	return diag.Wrap(name+" keeps its pin at "+locked.Version, cause).
		WithHint("to get updates again, change its source, version or ref in %s and run `skillpm install`", manifest.FileName).For(name)
}

// heldBackWarning names the skills to update along with one that requirements hold back.
func (u *upgrade) heldBackWarning(name string, cause error) error {
	if diag.CodeOf(cause) == diag.Policy {
		return diag.Wrap(name+" is held back", cause).WithHint("").For(name)
	}
	err := diag.Wrap(name+" has a newer version, but other skills require the locked one", cause).For(name)
	needed := u.lock.Closure(name)
	tied := slices.DeleteFunc(u.Manifest.Names(), func(other string) bool {
		sharesDependency := slices.ContainsFunc(slices.Collect(maps.Keys(u.lock.Closure(other))), func(dep string) bool { return needed[dep] })
		return !sharesDependency || other == name || u.req.resolver.Policy[other] == resolve.Upgrade
	})
	if len(tied) == 0 || err.Code != diag.Conflict {
		return err
	}
	return err.WithHint("it is tied to %s; try `skillpm update %s`", strings.Join(tied, ", "), diag.Quote(append(tied, name)...))
}

// failure returns the error for the skills that were skipped, or nil.
func (u *upgrade) failure() error {
	if len(u.req.skipped) == 0 {
		return nil
	}
	first := diag.Split(u.req.skipped[0].Err)[0]
	err := diag.New(first.Code, "some skills cannot be checked or updated").WithHint("%s", first.Hint)
	for _, s := range u.req.skipped {
		failure, verdict := diag.Split(s.Err)[0], "not updated"
		if slices.Contains([]diag.Code{diag.Unreachable, diag.AccessDenied, diag.RepoNotFound, diag.Offline}, failure.Code) {
			verdict = "unchecked"
		} else if u.faults[s.Name].IsFalse() {
			verdict = "wrong in the lock"
		}
		err.WithDetails(fmt.Sprintf("%s is %s: %s", s.Name, verdict, strings.TrimPrefix(failure.Error(), s.Name+": ")))
		for _, line := range failure.Details {
			err.WithDetails("  " + line)
		}
	}
	return err
}
