package ops

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/policy"
	"github.com/skillpm/skillpm/internal/preset"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// Presets are settled before a command looks at any skill. From then on
// w.Manifest has what they give, and w.Presets has what the lock will record.

// A presetChooser returns the version of a remote preset to use. locked may be nil.
type presetChooser func(remote preset.Remote, locked *lockfile.Preset) (*lockfile.Preset, error)

// presetGetter runs choose under the policies that are known by then: those of the
// files that have been read, and the locked ones of the files that have not.
func (w *Workspace) presetGetter(choose presetChooser) preset.Getter {
	unread := slices.Clone(w.Manifest.Policies)
	return func(p manifest.Preset, known []manifest.Layer) (*lockfile.Preset, error) {
		w.setRules(slices.Concat(known, unread))
		unread = slices.DeleteFunc(unread, func(l manifest.Layer) bool { return l.Repository.Same(p.Location) })
		locked, _ := preset.FromLock(w.lock.Sides...)(p, nil)
		return choose(preset.Open(w.fetcher.Sources, p), locked)
	}
}

// inherit makes own, on top of the presets that choose gives, the workspace's manifest.
func (w *Workspace) inherit(own *manifest.Manifest, choose presetChooser) error {
	defer w.usePolicy()
	return w.Inherit(own, w.presetGetter(choose))
}

// lockPresets fetches the presets that the lock lacks, and settles a merge conflict among them.
func (w *Workspace) lockPresets(ctx context.Context) error {
	if len(w.Manifest.Inheritance.Missing) == 0 && !w.lock.IsConflicted() {
		return nil
	}
	return w.inherit(w.Own, func(remote preset.Remote, locked *lockfile.Preset) (*lockfile.Preset, error) {
		if locked != nil {
			return locked, nil
		}
		return w.newestPreset(ctx, remote, nil)
	})
}

// newestPreset returns the best version that the preset's range or ref allows. It
// downloads nothing if that is the commit of known, which may be nil.
func (w *Workspace) newestPreset(ctx context.Context, remote preset.Remote, known *lockfile.Preset) (*lockfile.Preset, error) {
	rev, err := remote.Newest(ctx, w.rules)
	switch {
	case err != nil:
		return nil, err
	case known != nil && rev.ID == source.ID(known.Commit):
		return known, nil
	}
	return remote.Read(ctx, rev)
}

// forEachPreset calls work on the presets, on those of different repositories in parallel.
func (w *Workspace) forEachPreset(presets []manifest.Preset, work func(i int, remote preset.Remote)) {
	open := func(i int) preset.Remote { return preset.Open(w.fetcher.Sources, presets[i]) }
	source.ForEach(parallel.Indexes(len(presets)), func(i int) source.Source { return open(i).Source }, func(_ source.Source, group []int) {
		for _, i := range group {
			work(i, open(i))
		}
	})
}

// prefetchPresets downloads the newest versions of the presets, unless known has
// them, so that a walk of "extends" need not wait for each in turn. The walk meets
// any error again. The locked policy applies, so this does nothing until it is known.
func (w *Workspace) prefetchPresets(ctx context.Context, presets []manifest.Preset, known map[string]lockfile.Preset) {
	if w.checkPolicyKnown() == nil {
		w.forEachPreset(presets, func(_ int, remote preset.Remote) {
			_, _ = w.newestPreset(ctx, remote, new(known[remote.String()]))
		})
	}
}

// addNewestDenials puts in force the denials of the newest version of each preset,
// on top of the locked policy. It returns the failures to read those.
func (w *Workspace) addNewestDenials(ctx context.Context) (failures diag.Errors) {
	if w.git.Offline || len(w.Presets) == 0 {
		return nil
	}
	w.prefetchPresets(ctx, w.Manifest.Inheritance.Remote, w.Presets)
	fail := func(err error) {
		failures = append(failures, diag.Wrap("cannot read the newest denials", err))
	}
	newest, err := preset.Policies(w.Root, w.Own, w.presetGetter(func(remote preset.Remote, locked *lockfile.Preset) (*lockfile.Preset, error) {
		found, err := w.newestPreset(ctx, remote, locked)
		if err != nil {
			fail(fmt.Errorf("%s: %w", remote.Preset, err))
			return locked, nil
		}
		return found, nil
	}))
	if err != nil {
		fail(err)
	}
	layers := slices.Clone(w.Manifest.Policies)
	for _, l := range newest {
		if l.Repository != "" && len(l.Deny) > 0 {
			l.Name, l.Policy = l.Name+", in its newest version,", manifest.Policy{Deny: l.Deny}
			layers = append(layers, l)
		}
	}
	w.setRules(layers)
	return failures
}

// heedNewestDenials is addNewestDenials for a command that can go on without them.
func (w *Workspace) heedNewestDenials(ctx context.Context) {
	for _, err := range w.addNewestDenials(ctx) {
		w.ui.Warn(err)
	}
}

// verifyPresets returns those of the locked presets that their sources do not
// confirm. It caches a proof for each of the others.
func (w *Workspace) verifyPresets(ctx context.Context, presets []manifest.Preset) diag.Errors {
	failures := make(diag.Errors, len(presets))
	w.forEachPreset(presets, func(i int, remote preset.Remote) {
		if locked, ok := w.lock.Presets[remote.String()]; ok {
			if err := remote.Verify(ctx, locked); err != nil {
				failures[i] = diag.About(remote.String(), err)
			} else {
				w.fetcher.Cache.AddProof(w.presetClaim(remote.Preset))
			}
		}
	})
	return slices.DeleteFunc(failures, func(err *diag.Error) bool { return err == nil })
}

// unprovenPresets returns the remote presets that have no cached proof.
func (w *Workspace) unprovenPresets() []manifest.Preset {
	return slices.DeleteFunc(slices.Clone(w.Manifest.Inheritance.Remote), func(p manifest.Preset) bool {
		return !p.Location.IsLocal() && w.fetcher.Cache.HasProof(w.presetClaim(p))
	})
}

func (w *Workspace) presetClaim(p manifest.Preset) []byte {
	claim, _ := json.Marshal(struct { // all of it was read from JSON
		Key            string
		Preset         lockfile.Preset
		AllowedSources [][]manifest.Pattern
	}{p.String(), w.lock.Presets[p.String()], w.fetcher.AllowedSources})
	return claim
}

// A PresetChange is a remote preset whose entry in the lock changes.
type PresetChange struct {
	Name string `json:"name"`           // its key in the lock
	From string `json:"from,omitempty"` // empty if it is new
	To   string `json:"to,omitempty"`   // empty if nothing extends it any more
}

func (w *Workspace) presetChanges() (changes []PresetChange) {
	for _, key := range distinct(slices.AppendSeq(slices.Collect(maps.Keys(w.Presets)), maps.Keys(w.lock.Presets))) {
		if old, now := w.lock.Presets[key], w.Presets[key]; !old.Entry().Equal(now.Entry()) {
			changes = append(changes, PresetChange{key, old.Version, now.Version})
		}
	}
	return changes
}

// presetApprovals lists the presets whose locked tag now has other content.
func (w *Workspace) presetApprovals() (approvals []policy.Approval) {
	for _, key := range slices.Sorted(maps.Keys(w.Presets)) {
		if old, now := w.lock.Presets[key], w.Presets[key]; old.Tag != "" && old.Tag == now.Tag && old.Commit != now.Commit && old.Hash != now.Hash {
			approvals = append(approvals, policy.MovedTag(key, old.Entry(), now.Entry()))
		}
	}
	return approvals
}
