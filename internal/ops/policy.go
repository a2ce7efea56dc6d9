package ops

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/rules"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// usePolicy puts the manifest's policy in force. While a preset is missing, the
// policy is not known, so no request is allowed.
func (w *Workspace) usePolicy() {
	if w.setRules(w.Manifest.Policies); w.checkPolicyKnown() != nil {
		w.git.Allow = func(string) error { return w.checkPolicyKnown() }
	}
}

func (w *Workspace) checkPolicyKnown() error {
	missing := w.Manifest.Inheritance.Missing
	if len(missing) == 0 {
		return nil
	}
	return diag.New(diag.StaleLock, "the project's policy is not known, because %s lacks the preset %s", lockfile.FileName, missing[0]).WithHint("run `skillpm install`")
}

// allowedSources returns the sources to search that the policy allows. It fails if that leaves none.
func (w *Workspace) allowedSources(list []manifest.Source) (allowed []manifest.Source, refusal error) {
	if err := w.checkPolicyKnown(); err != nil {
		return nil, err
	}
	for _, spec := range list {
		if err := w.rules.CheckSource(spec.Location); err == nil {
			allowed = append(allowed, spec)
		} else {
			refusal = cmp.Or(refusal, err)
		}
	}
	if len(allowed) > 0 {
		return allowed, nil
	}
	return nil, refusal
}

// setRules puts the layers of a policy in force, for requests too.
func (w *Workspace) setRules(layers []manifest.Layer) {
	w.rules = rules.New(w.Root, layers)
	w.pool.limit(w.rules.Gate())
	w.fetcher.AllowedSources = w.rules.AllowedSources()
}

// PolicyViolations returns every way in which the lock breaks the policy. Each
// error's Skills names the skill or the preset, if it is about one. A check that
// cannot be made is reported as a violation is.
//
// Unless the workspace is offline, it also proves the locked presets against their
// sources, adds the denials of their newest versions, and asks whether any entry is
// a denied release under another name, or has a licence that the lock leaves out.
// Those denials stay in force for w.
func PolicyViolations(ctx context.Context, w *Workspace) (diag.Errors, error) {
	if err := w.loadLock(ctx, asLocked); err != nil {
		return nil, err
	}
	if unknown := w.checkPolicyKnown(); unknown != nil || w.git.Offline {
		return slices.Concat(diag.Split(unknown), w.violations(w.lock.Lock)), nil
	}
	unproven := slices.Concat(w.verifyPresets(ctx, w.unprovenPresets()), w.addNewestDenials(ctx))
	return slices.Concat(unproven, w.violations(w.lock.Lock), w.hiddenViolations(ctx)), ctx.Err()
}

// violations returns those that the entries of lock, and w.Presets, show by themselves.
func (w *Workspace) violations(lock *lockfile.Lock) (all diag.Errors) {
	if w.rules.IsEmpty() {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(w.Presets)) {
		pin := lockfile.Pin{Entry: w.Presets[key].Entry()}
		others := w.rules.ForPreset(pin.Source)
		if err := cmp.Or(others.CheckSource(pin.Source), others.CheckDenied(pin)); err != nil {
			all = append(all, diag.About(key, err).WithHint("run `skillpm update`, or take the preset out of \"extends\""))
		}
	}
	for _, name := range lock.Names() {
		pin := lockfile.Pin{Name: name, Entry: lock.Skills[name]}
		for _, err := range w.rules.Check(pin) {
			if w.isLocked(pin) && (pin.License != "" || w.rules.CheckLicense(pin) == nil) {
				err.Hint = repairHint(lock, name)
			}
			all = append(all, err)
		}
	}
	return all
}

func repairHint(lock *lockfile.Lock, name string) string {
	hint := "run `skillpm update " + diag.Quote(name) + "` to move to a version that is allowed, or "
	if lock.Skills[name].Requested == nil {
		return hint + "update or remove the skills that require it"
	}
	return hint + "`skillpm remove " + diag.Quote(name) + "`"
}

// isLocked reports whether the lock already has pin's files, from the same place.
func (w *Workspace) isLocked(pin lockfile.Pin) bool {
	return slices.ContainsFunc(w.lock.Entries(pin.Name), func(e lockfile.Entry) bool {
		return e.Hash == pin.Hash && e.Commit == pin.Commit && e.IsAt(pin.Source, pin.Path)
	})
}

// hiddenViolations returns the violations that only the sources can show.
func (w *Workspace) hiddenViolations(ctx context.Context) (all diag.Errors) {
	pins := slices.DeleteFunc(w.allPins(), func(pin lockfile.Pin) bool {
		return w.rules.CheckSource(pin.Source) != nil || w.rules.CheckDenied(pin) != nil
	})
	r := resolve.New(w.fetcher)
	r.Rules = w.rules
	var mu sync.Mutex
	found := map[string]error{}
	source.ForEach(pins, func(pin lockfile.Pin) source.Source { return w.fetcher.Sources.Of(pin.Entry) }, func(src source.Source, group []lockfile.Pin) {
		for _, pin := range group {
			if err := cmp.Or(r.CheckAliases(ctx, pin), w.checkUnrecordedLicense(ctx, src, pin)); err != nil {
				mu.Lock()
				found[pin.Name] = err
				mu.Unlock()
			}
		}
	})
	for _, name := range slices.Sorted(maps.Keys(found)) {
		err := diag.About(name, found[name])
		if err.Code == diag.Policy {
			err.Hint = repairHint(w.lock.Lock, name)
		}
		all = append(all, err)
	}
	return all
}

// checkUnrecordedLicense asks the source about an entry that passes for having no
// licence. An older lock records none, and a proof therefore accepts its absence.
func (w *Workspace) checkUnrecordedLicense(ctx context.Context, src source.Source, pin lockfile.Pin) error {
	if passes := w.rules.CheckLicense(pin) == nil; pin.License != "" || !w.rules.LimitsLicenses() || !passes {
		return nil
	}
	snapshot, err := src.Open(ctx, source.ID(pin.Commit))
	if err != nil {
		return err
	}
	s, err := snapshot.Skill(ctx, cmp.Or(pin.Path, "."))
	if err != nil {
		return err
	}
	found, err := source.License(ctx, snapshot, s)
	pin.License = string(found)
	return cmp.Or(err, w.rules.CheckLicense(pin))
}

// prepareRepairs has the resolver repair what it can of the lock's violations.
// It leaves a denied version, and records a licence that an older lock lacks.
func (w *Workspace) prepareRepairs(req *request) {
	if w.rules.IsEmpty() || req.mode == modeLocked {
		return
	}
	for name, e := range w.lock.Skills {
		pin := lockfile.Pin{Name: name, Entry: e}
		isMoving := req.resolver != nil && req.resolver.Policy[name] == resolve.Upgrade
		if req.mode.coversAll() && w.rules.CheckDenied(pin) != nil {
			w.useResolver(req).LeavesDenied = true
		}
		wantsLicense := isMoving && w.rules.LimitsLicenses() || req.mode.coversAll() && w.rules.CheckLicense(pin) != nil
		if e.License == "" && wantsLicense && w.rules.CheckSource(e.Source) == nil {
			w.useResolver(req).Rebuild(name)
		}
	}
}

// enforcePolicy refuses a resolution that breaks the policy. A request that is
// about some skills may leave the violations of the others, which become
// warnings. Otherwise no command could repair one of two.
func (w *Workspace) enforcePolicy(req *request, next *resolution) error {
	var refused diag.Errors
	parents := sync.OnceValue(next.Lock().Parents)
	for _, err := range w.violations(next.Lock()) {
		name := err.Skills[0]
		if by := parents()[name]; len(by) > 0 {
			err.Details = append(slices.Clip(err.Details), "it is required by "+diag.Abridge(by, 5))
			err = next.Blame(err)
		}
		isOld := w.isLocked(lockfile.Pin{Name: name, Entry: next.Skills[name]})
		if p, ok := w.Presets[name]; ok {
			isOld = p.Commit == w.lock.Presets[name].Commit
		}
		if req.mode.coversAll() || !isOld {
			refused = append(refused, err)
		} else {
			next.tolerated = append(next.tolerated, err)
		}
	}
	if len(refused) == 0 {
		return nil
	} else if len(refused) == 1 || len(req.optional) > 0 {
		return refused
	}
	all := diag.New(diag.Policy, "the policy is broken in %d ways", len(refused)).WithHint("%s", refused[0].Hint)
	for _, err := range refused {
		all.Skills = append(all.Skills, err.Skills[0])
		all.WithDetails(err.Error())
		for _, line := range err.Details {
			all.WithDetails("  " + line)
		}
	}
	return all
}
