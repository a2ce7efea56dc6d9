package project

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
	"github.com/skillpm/skillpm/pkg/tokens"
)

// A State is how a skill stands in the project.
type State string

// The states.
const (
	Intact    State = "ok"
	Patched   State = "patched"
	Edited    State = "edited"
	Damaged   State = "needs-install" // missing files, or another version
	Absent    State = "missing"
	Hidden    State = "disabled"
	NotLocked State = "not-locked"
	Own       State = "own"
	Broken    State = "broken" // an own skill that no agent could load
	Foreign   State = "foreign"
)

// An Item is one line of the list.
type Item struct {
	Name         string             `json:"name"`
	Version      string             `json:"version,omitempty"`
	Declared     string             `json:"declaredVersion,omitempty"` // in its frontmatter
	Source       manifest.Location  `json:"source,omitempty"`
	Path         string             `json:"path,omitempty"`
	Commit       string             `json:"commit,omitempty"`
	Tokens       skill.Tokens       `json:"tokens"`
	State        State              `json:"state"`
	Capabilities []skill.Capability `json:"capabilities,omitempty"`
	RequiredBy   []string           `json:"requiredBy,omitempty"`
}

// A Bill is what the skills that agents see cost, in tokens.
type Bill struct {
	Always int `json:"always"` // the index
	Loaded int `json:"loaded"` // the index and every body
	Saved  int `json:"saved"`
}

// List describes every skill: managed, own, and foreign.
func (p *Project) List(ctx context.Context) ([]Item, Bill, error) {
	lock, err := p.Lock()
	if err != nil {
		return nil, Bill{}, err
	}
	if p.disk.Interrupted() {
		p.ui().Warn(errInterrupted())
	}
	plan, outcomes, err := p.surveySkills(ctx, lock)
	if err != nil {
		return nil, Bill{}, err
	}
	own, err := plan.OwnSkills()
	if err != nil {
		return nil, Bill{}, err
	}

	items := map[string]*Item{}
	for name := range lock.Foreign {
		items[name] = &Item{Name: name, State: Foreign}
	}
	for _, name := range own {
		items[name] = &Item{Name: name, State: Broken}
	}
	for name, want := range p.Manifest.Skills {
		items[name] = &Item{Name: name, Source: want.Source.Location.Full(), State: NotLocked}
	}
	parents := lock.Parents()
	for _, o := range outcomes {
		if e, ok := lock.Skills[o.Name]; ok {
			items[o.Name] = &Item{
				Name: o.Name, Version: e.Version, Source: e.Source, Path: e.Path, Commit: e.Commit, Tokens: e.Tokens,
				State: p.stateOf(o, e.Patch != nil), Capabilities: e.Capabilities, RequiredBy: parents[o.Name],
			}
		} else if len(o.Found) > 0 {
			items[o.Name] = &Item{Name: o.Name, State: NotLocked}
		}
	}
	bill, err := p.price(ctx, items)
	var list []Item
	for _, name := range slices.Sorted(maps.Keys(items)) {
		list = append(list, *items[name])
	}
	p.reportForeign(lock)
	p.reportStrays()
	if p.HasManifest() && (p.planExposure(ctx, plan, outcomes, own) != nil || len(plan.Drift)+len(p.library.Stale(ctx, p.Manifest, lock)) > 0) {
		p.ui().Hintf("the lock, the agents' folders or the index are out of step; `skillpm verify` says how")
	}
	return list, bill, err
}

func (p *Project) stateOf(o install.Outcome, patched bool) State {
	switch {
	case o.Status == install.Installed:
		return Absent
	case len(o.Left) > 0:
		return Edited
	case len(o.Found) > 0:
		return Damaged
	case p.Manifest.Skills[o.Name].Disabled:
		return Hidden
	case patched:
		return Patched
	}
	return Intact
}

// price counts what is on the disk, fills it into items, and sums it up.
func (p *Project) price(ctx context.Context, items map[string]*Item) (Bill, error) {
	opened, err := catalog.Open(p.SkillsDir(), catalog.Options{Disabled: p.Disabled(), Location: p.Manifest.Dir, ForUser: true})
	if errors.Is(err, fs.ErrNotExist) {
		return Bill{}, nil
	} else if err != nil {
		return Bill{}, err
	}
	skills := slices.DeleteFunc(opened.Skills(), func(s *catalog.Skill) bool { return items[s.Name] == nil })
	parallel.For(ctx, len(skills), func(i int) {
		item, doc := items[skills[i].Name], skills[i].Document
		item.Tokens, item.Declared = doc.Tokens(), doc.Version
		if item.State == Broken {
			item.State = Own
		}
	})
	index, err := opened.Index(catalog.IndexOptions{Budget: p.Manifest.Index.Budget})
	if _, over := errors.AsType[*catalog.BudgetError](err); over {
		index, err = opened.Index(catalog.IndexOptions{})
	}
	bill := Bill{Always: tokens.Count(index)}
	for _, s := range skills {
		if !s.DisableModelInvocation {
			bill.Saved += items[s.Name].Tokens.Body
		}
	}
	bill.Loaded = bill.Always + bill.Saved
	return bill, err
}
