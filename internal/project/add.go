package project

import (
	"context"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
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
	names    map[string]string // those that are taken, by their folded form

	added      map[string]*pin.Offer     // by name
	replaced   map[string]manifest.Entry // the entries that added ones took the place of
	skipped    []Skipped
	recordings map[string]pin.Recording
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
	a.names = map[string]string{}
	for _, name := range slices.Concat(p.Manifest.Names(), lock.Names()) {
		a.names[skill.Fold(name)] = name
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

// settle resolves and plans. With All, it drops the skills that cannot be
// installed, until the rest can.
func (a *adder) settle(ctx context.Context) (change, *install.Plan, *Report, error) {
	for {
		if len(a.added) == 0 {
			return change{}, nil, nil, diag.New(diag.InvalidSkill, "none of the skills can be installed")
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
		if failure.Code == diag.Conflict && len(blamed) > 0 {
			blamed = blamed[len(blamed)-1:] // one side is enough, and the last came latest
		}
		for _, name := range blamed {
			delete(a.added, name)
			a.skipped = append(a.skipped, Skipped{name, failure})
			a.restore(name, a.replaced[name])
		}
	}
	return len(a.added) < before
}
