package ops

import (
	"context"
	"slices"

	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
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
	src     source.Source
	commit  source.ID       // to check an entry against; may be empty
	request *source.Request // nil if the files are on this machine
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
	source.ForEach(all, func(n need) source.Source { return n.src }, func(src source.Source, group []need) {
		var commits []source.ID
		var requests []source.Request
		for _, n := range group {
			if n.commit != "" {
				commits = append(commits, n.commit)
			}
			if n.request != nil {
				requests = append(requests, *n.request)
			}
		}
		if purpose != ForInstall {
			_, _ = src.Releases(ctx)
		}
		_ = source.Prefetch(ctx, src, slices.Compact(slices.Sorted(slices.Values(commits))), true)
		src.Fetch(ctx, requests)
	})
}

func (w *Workspace) needs(ctx context.Context, purpose Purpose, args []string) (all []need) {
	lock, err := w.Lock(ctx)
	_, matching := w.selectPresets(w.Matching(ctx, args))
	if err != nil || len(args) > 0 && len(matching) == 0 {
		return nil
	}
	names, _ := w.selectSkills(matching, lock.Names())
	pins, _ := w.pins(names)
	// Only a repository keeps what it has fetched.
	pins = slices.DeleteFunc(withoutStale(pins, lock.Stale(w.Manifest)), func(pin lockfile.Pin) bool { return pin.Commit == "" || pin.Source.IsLocal() })
	if purpose == ForOutdated || purpose == ForUpdate {
		for _, pin := range pins {
			all = append(all, need{src: w.fetcher.Sources.Of(pin.Entry)})
		}
	}
	if depth := resolve.Full; purpose != ForInstall && purpose != ForVerify {
		if purpose == ForOutdated {
			depth = resolve.Quick
		}
		pins = resolve.New(w.fetcher, lock).Unproven(w.Manifest, lock, pins, depth)
	}
	for _, pin := range pins {
		n := need{src: w.fetcher.Sources.Of(pin.Entry)}
		if !w.hasFiles(pin) {
			// Whether to follow Git LFS pointers is left to the project.
			n.request = &source.Request{Revision: source.ID(pin.Commit), Path: pin.Path, Exclude: pin.Exclude, IsLocked: func(skill.Files) bool { return true }}
		}
		if purpose != ForInstall {
			n.commit = source.ID(pin.Commit)
		} else if n.request != nil {
			n.request.ContentID = source.ID(pin.ContentID())
		}
		all = append(all, n)
	}
	return all
}

// hasFiles reports whether a skill is likely to need no download.
func (w *Workspace) hasFiles(pin lockfile.Pin) bool {
	if w.isInstalled(pin.Name, skill.FileName) {
		return true
	}
	_, isCached := w.fetcher.CachedBase(pin.Entry)
	return isCached
}
