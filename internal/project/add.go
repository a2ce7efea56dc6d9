package project

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An AddRequest says which skills to add.
type AddRequest struct {
	ChangeOptions
	Sources    []string
	Skills     []string // by name
	All        bool
	As         string // another name for the one skill
	Strict     bool   // refuse a skill with a lint error
	WithLinked bool   // take the siblings that the skills point at too
	Agents     []manifest.Agent
}

// An adder carries one Add through.
type adder struct {
	*Project
	AddRequest
	resolver *pin.Resolver
	offers   []*pin.Offer

	added      map[string]*pin.Offer     // by name
	replaced   map[string]manifest.Entry // the entries that added ones took the place of
	skipped    []Skipped
	recordings map[string]pin.Recording
}

// Skipped is a skill that a bulk command went on without.
type Skipped struct {
	Name string
	Err  error
}

// Add puts skills in the manifest, locks them and installs them. Named skills
// are all or nothing; with All, it returns those that it could not take.
func (p *Project) Add(ctx context.Context, req AddRequest) (*Report, []Skipped, error) {
	lock, err := p.begin(mayCreate)
	if err != nil {
		return nil, nil, err
	}
	isFirst := len(p.Manifest.Skills) == 0
	a := &adder{
		Project: p, AddRequest: req, resolver: p.library.NewResolver(lock),
		added: map[string]*pin.Offer{}, replaced: map[string]manifest.Entry{},
		recordings: map[string]pin.Recording{},
	}
	p.addAgents(req.Agents)
	if a.offers, err = p.browse(ctx, a.resolver, req.Sources); err != nil {
		return nil, nil, err
	}
	choices, err := a.choose(ctx)
	for i := 0; err == nil && i < len(choices); i++ {
		err = a.record(ctx, a.offers[i], choices[i], a.All)
	}
	if err != nil {
		return nil, a.skipped, err
	}

	c, plan, report, err := a.settle(ctx)
	if err != nil {
		return nil, a.skipped, err
	}
	if report, err = p.commit(ctx, c, plan, report); err != nil {
		return nil, a.skipped, err
	}
	p.reportForeign(lock)
	a.advise(ctx, c.resolved)
	if isFirst {
		p.suggestInto()
	}
	return report, a.skipped, nil
}

// record writes the choices from one source into the manifest.
func (a *adder) record(ctx context.Context, offer *pin.Offer, choices []pin.Choice, maySkip bool) error {
	var usable []pin.Choice
	reject := func(name string, err error) error {
		if !maySkip || !isSkillsOwnFault(err) {
			return err
		}
		a.skipped = append(a.skipped, Skipped{name, err})
		return nil
	}
	for _, c := range choices {
		if c.Name == "" {
			err := fail.New(fail.InvalidSkill, "neither the name %q nor the folder's, %q, can be a skill's folder here", c.Skill.Doc.Name, c.Skill.Folder).
				WithHint("choose a name with --as")
			if err := reject(c.Skill.Label(), err); err != nil {
				return err
			}
			continue
		}
		usable = append(usable, c)
	}
	for i, rec := range offer.Record(ctx, usable) {
		if err := a.enter(offer, usable[i], rec); err != nil {
			if err := reject(usable[i].Name, err); err != nil {
				return err
			}
		}
	}
	return nil
}

// enter adds one entry to the manifest, or changes its range.
func (a *adder) enter(offer *pin.Offer, c pin.Choice, rec pin.Recording) error {
	if rec.Err != nil {
		return rec.Err
	}
	if err := a.checkNameIsFree(c, rec.Source); err != nil {
		return err
	}
	entry, had := a.Manifest.Skills[c.Name]
	if had && a.added[c.Name] == nil {
		a.replaced[c.Name] = entry
	}
	a.added[c.Name] = offer
	if had && offer.Source.Version+offer.Source.Ref == "" {
		return nil // adding it again, with no range, is no reason to move it
	}
	entry.Source = rec.Source
	a.Manifest.Set(c.Name, entry)
	a.recordings[c.Name] = rec
	return nil
}

// checkNameIsFree refuses a name that is another skill's, in any letter case.
func (a *adder) checkNameIsFree(c pin.Choice, src manifest.Source) error {
	lock := a.locks[0]
	for _, name := range slices.Concat(a.Manifest.Names(), lock.Names()) {
		if name != c.Name && (len(name) != len(c.Name) || skill.Fold(name) != skill.Fold(c.Name)) {
			continue
		}
		other := a.Manifest.Skills[name].Source
		if e, locked := lock.Skills[name]; locked && (other.Location == "" || e.IsAt(other.Location, other.Path)) {
			other = manifest.Source{Location: e.Source.Short(), Path: e.Path}
		}
		// A skill that is found by name is the same one wherever in the repository it has gone.
		byName := src.Path == "" && a.Manifest.Skills[name].Source.Path == ""
		same := other.Location.Same(src.Location) && (byName || other.Path == "" || other.Path == c.Skill.Path) ||
			other.Location.IsLocal() && other.Location.Join(other.Path) == src.Location
		if name != c.Name || !same {
			return fail.New(fail.Occupied, "there is already a skill named %s", name).
				WithDetails("installed  "+manifest.Source{Location: other.Location, Path: other.Path}.String(), "adding     "+src.String()).
				WithHint("install this one under another name with --as NAME, or first run `skillpm remove %s`", fail.Quote(name))
		}
	}
	return nil
}

// settle resolves and plans. With All, it drops the skills that cannot be
// installed, until the rest can.
func (a *adder) settle(ctx context.Context) (change, *install.Plan, *Report, error) {
	for {
		if len(a.added) == 0 {
			return change{}, nil, nil, fail.New(fail.InvalidSkill, "none of the skills can be installed")
		}
		c := change{ChangeOptions: a.ChangeOptions, added: slices.Collect(maps.Keys(a.added))}
		var plan *install.Plan
		var report *Report
		var err error
		if c.resolved, err = a.resolver.Resolve(ctx, a.Manifest); err == nil && a.Strict {
			err = a.refuseLintErrors(ctx, c.resolved)
		}
		if err == nil && a.WithLinked {
			if more, err := a.addLinked(ctx, c.resolved); err != nil {
				return c, nil, nil, err
			} else if more {
				continue
			}
		}
		if err == nil {
			plan, report, err = a.plan(ctx, c)
		}
		if err == nil || !a.All || !a.drop(err, c.resolved) {
			return c, plan, report, err
		}
	}
}

// drop takes the added skills that err blames out of the manifest again, and
// reports whether there were any.
func (a *adder) drop(err error, resolved *pin.Result) bool {
	before := len(a.added)
	for _, failure := range failuresOf(err) {
		if !isSkillsOwnFault(failure) {
			return false
		}
		if resolved != nil {
			failure = resolved.Blame(failure)
		}
		blamed := slices.DeleteFunc(slices.Clone(failure.Skills), func(name string) bool { return a.added[name] == nil })
		if failure.Code == fail.Conflict && len(blamed) > 0 {
			blamed = blamed[len(blamed)-1:] // one side is enough, and the last came latest
		}
		for _, name := range blamed {
			delete(a.added, name)
			a.skipped = append(a.skipped, Skipped{name, failure})
			if old, had := a.replaced[name]; had {
				a.Manifest.Set(name, old)
			} else {
				a.Manifest.Delete(name)
			}
		}
	}
	return len(a.added) < before
}

// failuresOf lists the failures of single skills that make up err.
func failuresOf(err error) []*fail.Error {
	all, ok := errors.AsType[pin.Failures](err)
	if !ok {
		all = pin.Failures{err}
	}
	var failures []*fail.Error
	for _, err := range all {
		if failure, ok := errors.AsType[*fail.Error](err); ok {
			failures = append(failures, failure)
		}
	}
	return failures
}

// isSkillsOwnFault tells what is wrong with a skill from what is wrong with
// the network or this machine, which must not pass for a skipped skill.
func isSkillsOwnFault(err error) bool {
	outside := []fail.Code{fail.Failed, fail.Unreachable, fail.Offline, fail.Interrupted, fail.HashMismatch}
	return !slices.Contains(outside, fail.CodeOf(err))
}
