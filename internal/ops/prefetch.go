package ops

import (
	"context"
	"slices"

	"github.com/skillpm/skillpm/internal/preset"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Purpose says what a command will ask of the sources of locked skills.
type Purpose int

// The purposes.
const (
	ForNothing  Purpose = iota
	ForInstall          // the files of the skills that are not installed
	ForOutdated         // the versions, and a quick check of each entry
	ForUpdate           // the versions, and a full check
	ForCI               // a full check of each entry that has no proof
	ForVerify           // a full check of each entry
)

// A need is something that a project will ask of a source.
type need struct {
	src      source.Source
	forecast func() source.Forecast // nil for an install; it may ask for the refs
	locked   []source.Request       // the skills to install
}

// Prefetch gets what the projects will need for the skills that args select, or
// for all. Projects are worked on one by one, so each would otherwise wait for its
// own requests. The command meets any error again.
func (m *Monorepo) Prefetch(ctx context.Context, purpose Purpose, args []string) {
	if purpose == ForNothing || len(m.Roots) == 1 || m.config.Offline {
		return
	}
	var all []need
	var policies []func(address string) error
	for _, root := range m.Roots {
		w, err := m.Open(ctx, root, Peek)
		if err != nil {
			continue
		}
		allow := w.git.Allow
		if allow == nil {
			allow = func(string) error { return nil }
		}
		needs := slices.DeleteFunc(w.needs(ctx, purpose, args), func(n need) bool { return allow(string(n.src.Location())) != nil })
		if w.Close(); len(needs) > 0 {
			all, policies = append(all, needs...), append(policies, allow)
		}
	}
	// Each source is allowed by the project that needs it. This is for redirects.
	m.pool.limit(func(address string) (err error) {
		for _, allow := range policies {
			if err = allow(address); err == nil {
				break
			}
		}
		return err
	})
	prefetch(ctx, all)
}

// prefetchWithPresets gets what the project will need from each repository that
// has one of its presets. Otherwise the skills would wait for the preset, and
// then take as many requests again. Other sources wait for the preset's policy.
func (w *Workspace) prefetchWithPresets(ctx context.Context, purpose Purpose, args []string) {
	presets := w.Manifest.Inheritance.Remote
	if len(presets) == 0 || w.git.Offline || w.checkPolicyKnown() != nil {
		return
	}
	prefetch(ctx, slices.DeleteFunc(w.needs(ctx, purpose, args), func(n need) bool {
		return !slices.ContainsFunc(presets, func(p manifest.Preset) bool { return p.Location.Same(n.src.Location()) })
	}))
}

func prefetch(ctx context.Context, needs []need) {
	source.ForEach(needs, func(n need) source.Source { return n.src }, func(src source.Source, group []need) {
		var forecast source.Forecast
		var locked []source.Request
		for _, n := range group {
			if locked = append(locked, n.locked...); n.forecast != nil {
				_, _ = src.Releases(ctx)
				forecast.Add(n.forecast())
			}
		}
		_ = source.Expect(ctx, src, forecast)
		src.Fetch(ctx, locked)
	})
}

func (w *Workspace) needs(ctx context.Context, purpose Purpose, args []string) (all []need) {
	lock, err := w.Lock(ctx)
	matching := w.Matching(ctx, args)
	if err != nil || len(args) > 0 && len(matching) == 0 {
		return nil
	}
	presets, selectors := w.selectPresets(matching)
	if purpose != ForInstall {
		all = w.presetNeeds(ctx, purpose, presets)
	}
	if len(args) > 0 && len(selectors) == 0 {
		return all
	}
	names, _ := w.selectSkills(selectors, lock.Names())
	pins, _ := w.pins(names)
	// Only a repository keeps what it has fetched.
	pins = slices.DeleteFunc(withoutStale(pins, lock.Stale(w.Manifest)), func(pin lockfile.Pin) bool { return pin.Commit == "" || pin.Source.IsLocal() })
	if purpose == ForInstall {
		return w.installNeeds(pins)
	}

	m, r, depth := w.Manifest, resolve.New(w.fetcher, lock), resolve.Full
	if purpose == ForOutdated {
		depth, r.WantsLatest, r.WantsNewSkills = resolve.Quick, true, true
	}
	unproven := pins
	if purpose != ForVerify {
		unproven = r.Unproven(m, lock, pins, depth)
	}
	if purpose == ForOutdated || purpose == ForUpdate {
		for _, pin := range pins {
			r.Policy[pin.Name] = resolve.Upgrade
		}
	} else {
		pins = unproven
	}
	unprovenOf := w.bySource(unproven)
	for src, group := range w.bySource(pins) {
		all = append(all, need{src: src, forecast: func() source.Forecast { return r.Forecast(ctx, m, unprovenOf[src], group, depth) }})
	}
	return all
}

func (w *Workspace) bySource(pins []lockfile.Pin) map[source.Source][]lockfile.Pin {
	return source.Group(pins, func(pin lockfile.Pin) source.Source { return w.fetcher.Sources.Of(pin.Entry) })
}

func (w *Workspace) installNeeds(pins []lockfile.Pin) (all []need) {
	for src, group := range w.bySource(slices.DeleteFunc(pins, w.fetcher.HasFiles)) {
		n := need{src: src}
		for _, pin := range group {
			n.locked = append(n.locked, source.Request{
				Revision: source.ID(pin.Commit), Path: pin.Path, Exclude: pin.Exclude, ContentID: source.ID(pin.ContentID()),
				IsLocked: func(skill.Files) bool { return true }, // whether to follow Git LFS pointers is left to the project
			})
		}
		all = append(all, n)
	}
	return all
}

// presetNeeds returns the needs for the newest version of each preset, and for the
// locked one if that will be checked.
func (w *Workspace) presetNeeds(ctx context.Context, purpose Purpose, presets []manifest.Preset) (all []need) {
	unproven, rules := w.unprovenPresets(), w.rules
	for _, p := range presets {
		if p.Location.IsLocal() {
			continue
		}
		remote, locked := preset.Open(w.fetcher.Sources, p), source.ID(w.Presets[p.String()].Commit)
		isChecked := locked != "" && (purpose == ForVerify || purpose == ForCI && slices.Contains(unproven, p))
		all = append(all, need{src: remote.Source, forecast: func() (f source.Forecast) {
			if isChecked {
				f.Files = append(f.Files, source.Request{Revision: locked, Path: p.Path})
			}
			if newest, err := remote.Newest(ctx, rules); err == nil && (newest.ID != locked || purpose != ForCI) {
				f.Files = append(f.Files, source.Request{Revision: newest.ID, Path: p.Path})
			}
			return f
		}})
	}
	return all
}
