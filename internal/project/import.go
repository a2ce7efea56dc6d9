package project

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/npx"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// Import takes over the named entries of `npx skills`, or all, each at the content
// that is installed now. It returns those that stay foreign; if any of them
// could have been taken but for a fault, an error comes with the report.
func (p *Project) Import(ctx context.Context, names []string, opts ChangeOptions) (*Report, []Skipped, error) {
	lock, err := p.begin(mayCreate)
	if err != nil {
		return nil, nil, err
	}
	if p.lockFile == nil {
		return nil, nil, diag.New(diag.NoProject, "there is no %s in %s to import", lockfile.FileName, p.Root).
			WithHint("run this in the folder where `npx skills` was run")
	}
	m := &mover{Project: p, resolver: p.library.NewResolver(lock), arrivals: map[string]*arrival{}}
	var found []*arrival
	foreign := slices.Sorted(maps.Keys(lock.Foreign))
	if len(names) == 0 {
		names = foreign
	}
	for _, key := range distinct(names) {
		if lock.Foreign[key] == nil {
			return nil, nil, diag.New(diag.SkillNotFound, "the lock has no entry %s from `npx skills`", key).WithDetails(foreign...)
		}
		e, err := npx.Parse(key, lock.Foreign[key])
		found = append(found, &arrival{Entry: e, key: key, err: err})
	}
	p.trace(ctx, found)
	for _, a := range found {
		if err := m.enter(a, opts.Accept); err != nil {
			m.skipped = append(m.skipped, Skipped{a.key, err})
		}
	}
	report, err := m.settle(ctx, opts)
	if err != nil {
		return nil, m.skipped, err
	}
	if !opts.DryRun {
		p.reportStrays()
	}
	return report, m.skipped, m.failure()
}

// A mover carries one Import through.
type mover struct {
	*Project
	resolver *pin.Resolver
	arrivals map[string]*arrival // by installed name
	skipped  []Skipped
}

func (m *mover) enter(a *arrival, accept bool) error {
	if a.err != nil {
		return a.err
	}
	name := a.skill.Name()
	// The old tool overwrites the lock entry of a skill that it is asked to add again.
	want, wanted := m.Manifest.Skills[name]
	a.previous = want
	switch {
	case name == "":
		return diag.New(diag.InvalidSkill, "it has no name that can be a folder's").WithHint("add it with `skillpm add --as`")
	case wanted && !want.Source.Location.Same(a.Source.Location) || len(m.before(name)) > 0:
		return diag.New(diag.Occupied, "there is already a skill named %s", name).WithHint("delete one of the two entries")
	case !a.exact && !accept:
		return diag.New(diag.ApprovalNeeded, "no version in %s matches the content that was installed", a.Source.Location).
			WithHint("to take the current version instead, run `skillpm import %s --accept`", diag.Quote(a.key))
	case !a.exact:
		m.warnf("%s: no version in %s matches the content that was installed, so the current one is taken", a.key, a.Source.Location)
	}
	if a.lostRef != "" {
		m.warnf("%s: its ref %s no longer exists, so it follows the default branch from now on", a.key, a.lostRef)
	}
	m.arrivals[name], m.resolver.Seeds[name] = a, a.seeds
	want.Source = a.Source
	m.Manifest.Set(name, want)
	return nil
}

// settle applies the import, without the skills that cannot be installed.
func (m *mover) settle(ctx context.Context, opts ChangeOptions) (*Report, error) {
	for len(m.arrivals) > 0 {
		c := change{ChangeOptions: opts, added: slices.Collect(maps.Keys(m.arrivals))}
		for _, a := range m.arrivals {
			c.imported = append(c.imported, a.key)
		}
		var err error
		var report *Report
		if c.resolved, err = m.resolver.Resolve(ctx, m.Manifest); err == nil {
			c.prepare = func(plan *install.Plan) error { return m.displace(plan, c.resolved) }
			report, err = m.apply(ctx, c)
		}
		if err == nil || !m.drop(err) {
			return report, err
		}
	}
	return &Report{}, nil
}

// displace clears the old tool's folders and links out of the way.
func (m *mover) displace(plan *install.Plan, resolved *pin.Result) error {
	for _, name := range slices.Sorted(maps.Keys(m.arrivals)) {
		folder := m.arrivals[name].Folder()
		var names []string
		for _, t := range m.targets() {
			names = append(names, path.Join(t.Folder, folder))
		}
		// It links from here for an agent that reads this folder. A real folder is an own skill.
		if _, err := os.Readlink(filepath.Join(m.SkillsDir(), folder)); err == nil {
			names = append(names, path.Join(m.Manifest.Dir, folder))
		}
		for _, old := range names {
			if err := plan.Displace(old, resolved.Built[name].Files); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *mover) drop(err error) bool {
	before := len(m.arrivals)
	for _, failure := range failuresOf(err) {
		for _, name := range failure.Skills {
			if a := m.arrivals[name]; a != nil {
				m.skipped = append(m.skipped, Skipped{a.key, failure})
				m.restore(name, a.previous)
				delete(m.arrivals, name)
				delete(m.resolver.Seeds, name)
			}
		}
	}
	return len(m.arrivals) < before
}

func (m *mover) failure() error {
	var names []string
	var first *diag.Error
	for _, s := range m.skipped {
		if !errors.Is(s.Err, npx.ErrNotGit) {
			names, first = append(names, s.Name), cmp.Or(first, diag.About(s.Name, s.Err))
		}
	}
	if first == nil {
		return nil
	}
	return diag.New(first.Code, "not imported, and still in the lock as they were: %s", strings.Join(names, ", ")).WithHint("%s", first.Hint)
}
