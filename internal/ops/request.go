package ops

import (
	"context"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Options are those that every command that changes skills takes.
type Options struct {
	DryRun bool
	// Force moves the user's work to a backup instead of refusing. Where a
	// patch conflicts with a new version, it takes upstream's side.
	Force  bool
	Accept bool // approve whatever needs approval
}

// A mode says how much of the project a request is about.
type mode int

const (
	modeEdit     mode = iota // only the skills whose entries change
	modeEnable               // the same, and skills become resident or on demand
	modeAdd                  // like modeEdit, and new skills may not adopt existing folders
	modeInstall              // every skill
	modeLocked               // every skill; the lock is not written, and edits are a failure
	modeLockOnly             // only the lock; nothing is installed
	modeDev                  // only working copies; neither the manifest nor the lock is written
)

// installsAll reports whether every skill on disk is made to match the lock.
func (m mode) installsAll() bool { return m == modeInstall || m == modeLocked }

// coversAll reports whether a request is about every skill, and not only those that it changes.
func (m mode) coversAll() bool { return m.installsAll() || m == modeLockOnly }

// A request describes a change. It never modifies the workspace, so dropping a
// skill from it needs nothing to be undone.
type request struct {
	Options
	mode   mode
	strict bool // refuse a new skill that has a lint error

	edits    map[string]*manifest.Entry // to the manifest's skills; nil removes one
	agents   []manifest.Agent           // if set, replaces the manifest's
	link     manifest.LinkMode          // if set, replaces the manifest's
	intents  map[string]install.Intent
	saved    map[string]skill.Files // edits that a new patch includes
	imported imported
	dev      WorkingCopy     // one to start using or, if it has no Path, to stop
	mustHide map[string]bool // skills that no agent may list afterwards
	// shrinks is set if the request only takes skills out of the index. It then
	// goes ahead even if the index is still over its budget.
	shrinks bool

	// resolver is nil until something needs one. A current lock does not.
	resolver *resolve.Resolver
	next     *resolution // cached until the request changes

	// The request goes on without an optional skill that fails with an error
	// that canSkip accepts.
	optional map[string]bool
	canSkip  func(error) bool
	skipped  []Skipped
}

// A resolution is the manifest and the lock that a request leads to.
type resolution struct {
	*resolve.Result
	manifest  *manifest.Manifest
	tolerated []error // violations of the policy that the request leaves as they were
}

func newRequest(opts Options, mode mode) *request {
	return &request{Options: opts, mode: mode, edits: map[string]*manifest.Entry{}, intents: map[string]install.Intent{}, optional: map[string]bool{}, mustHide: map[string]bool{}}
}

// useResolver returns the request's resolver, and makes sure that it is run.
func (w *Workspace) useResolver(req *request) *resolve.Resolver {
	if req.resolver == nil {
		req.resolver, req.next = resolve.New(w.fetcher, w.lock.Sides...), nil
		req.resolver.PreferUpstream, req.resolver.Rules = req.Force, w.rules
		req.resolver.Optional, req.resolver.CanSkip = req.optional, func(err error) bool { return req.canSkip(err) } // it may be set later
	}
	return req.resolver
}

// set adds or replaces an entry of the manifest.
func (req *request) set(name string, e manifest.Entry) { req.edits[name], req.next = &e, nil }

// editedManifest returns a copy of the manifest with the request's edits.
func (w *Workspace) editedManifest(req *request) *manifest.Manifest {
	m := w.Manifest.Clone()
	if req.agents != nil {
		m.SetAgents(req.agents)
	}
	if req.link != "" {
		m.SetLink(req.link)
	}
	var removed []string
	for _, name := range slices.Sorted(maps.Keys(req.edits)) {
		if e := req.edits[name]; e != nil {
			m.Set(name, *e)
		} else {
			removed = append(removed, name)
		}
	}
	m.Delete(removed...)
	return m
}

// resolve returns the lock that the request leads to. It keeps every entry
// that still fits, unless the resolver's policy says otherwise.
func (w *Workspace) resolve(ctx context.Context, req *request) (_ *resolution, err error) {
	if req.next != nil {
		return req.next, nil
	}
	next := &resolution{Result: &resolve.Result{Skills: w.lock.Skills}, manifest: w.editedManifest(req)}
	w.prepareRepairs(req)
	if req.resolver == nil && req.mode != modeLocked {
		if stale, err := w.fetcher.Stale(ctx, next.manifest, w.lock.Lock); err != nil {
			return nil, err
		} else if len(stale) > 0 || w.lock.IsConflicted() {
			w.useResolver(req)
		}
	}
	if req.resolver != nil {
		if next.Result, err = req.resolver.Resolve(ctx, next.manifest); err != nil {
			return nil, err
		}
	}
	if err := w.enforcePolicy(req, next); err != nil {
		return nil, err
	}
	req.next = next
	return next, nil
}

var errNothingLeft = diag.New(diag.InvalidSkill, "none of the skills can be installed")

// retry calls try until it succeeds, or fails in a way that no optional skill
// is to blame for. In between, it drops the skills that are.
func (req *request) retry(ctx context.Context, try func() error) error {
	for {
		if req.mode == modeAdd && len(req.edits) == 0 {
			return errNothingLeft
		}
		err, before := try(), len(req.skipped)
		for _, failure := range diag.Split(err) {
			if len(req.optional) > 0 && req.canSkip(failure) {
				req.dropBlamed(failure)
			}
		}
		if len(req.skipped) == before || ctx.Err() != nil {
			return err
		}
		req.next = nil
	}
}

// dropBlamed takes out of the request the optional skills that caused failure.
// If it is about a dependency, those are the skills that require it.
func (req *request) dropBlamed(failure *diag.Error) {
	if req.next != nil {
		failure = req.next.Blame(failure)
	}
	blamed := slices.DeleteFunc(slices.Clone(failure.Skills), func(name string) bool { return !req.optional[name] })
	switch {
	case len(blamed) == 0:
	case failure.Code == diag.Conflict:
		blamed = blamed[len(blamed)-1:] // dropping one side is enough, and this one was decided last
	case blamed[0] == failure.Skills[0]:
		blamed = blamed[:1] // those that require it may do without this version
	}
	for _, name := range blamed {
		req.skipped = append(req.skipped, Skipped{name, failure})
		delete(req.optional, name)
		delete(req.edits, name)
		delete(req.intents, name)
		delete(req.resolver.Seeds, name)
		if req.resolver.Policy[name] == resolve.Upgrade {
			req.resolver.Policy[name] = resolve.Frozen
		}
	}
}

func (req *request) wasSkipped(name string) bool {
	return slices.ContainsFunc(req.skipped, func(s Skipped) bool { return s.Name == name })
}
