package ops

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/guide"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
	"github.com/skillpm/skillpm/pkg/tokens"
)

// A State says how a skill stands in the project.
type State string

// The states.
const (
	OK           State = "ok"
	Patched      State = "patched"
	Edited       State = "edited"
	NeedsInstall State = "needs-install" // files are missing, or are another version's
	Missing      State = "missing"
	Disabled     State = "disabled"
	NotLocked    State = "not-locked"
	Own          State = "own"
	Broken       State = "broken" // an own skill that no agent could load
	Foreign      State = "foreign"
	InDev        State = "dev" // it is in order, and agents use a working copy instead
)

// A Listed is one skill in the result of List.
type Listed struct {
	Name         string             `json:"name"`
	Version      string             `json:"version,omitempty"`
	Declared     string             `json:"declaredVersion,omitempty"` // in its frontmatter
	Source       manifest.Location  `json:"source,omitempty"`
	Path         string             `json:"path,omitempty"`
	Commit       string             `json:"commit,omitempty"`
	Tokens       skill.Tokens       `json:"tokens"`
	State        State              `json:"state"`
	License      license.Expression `json:"license,omitempty"`
	Capabilities []skill.Capability `json:"capabilities,omitempty"`
	RequiredBy   []string           `json:"requiredBy,omitempty"`
	Agents       []manifest.Agent   `json:"agents,omitempty"` // set if only these agents get it
	Load         manifest.Load      `json:"load,omitempty"`   // set if it loads on demand
	Dev          string             `json:"dev,omitempty"`    // the working copy that agents use instead
}

// TokenUsage is what the skills that agents see cost in their context.
type TokenUsage struct {
	// Resident is the names and descriptions of the resident skills, which an
	// agent with links sends in every request.
	Resident       int `json:"resident"`
	ResidentSkills int `json:"residentSkills"`
	// OnDemand is the guide skill's name and description.
	OnDemand       int `json:"onDemand"`
	OnDemandSkills int `json:"onDemandSkills"`

	Always int `json:"always"` // the index
	Loaded int `json:"loaded"` // the index and every body
	Saved  int `json:"saved"`
}

// List describes every skill: managed, own and foreign.
func List(ctx context.Context, w *Workspace) ([]Listed, TokenUsage, error) {
	lock, err := w.Lock(ctx)
	if err != nil {
		return nil, TokenUsage{}, err
	}
	if w.FS.Interrupted() {
		w.ui.Warn(errInterrupted())
	}
	// A problem outside the skills folder must not keep the skills from being listed.
	plan, planErr := w.plan(ctx, w.lockedTarget(), w.Manifest, lock, byMetadata)
	if planErr != nil {
		tree, err := w.skillsStatus(ctx, lock.Names())
		if err != nil {
			return nil, TokenUsage{}, err
		}
		plan.Plan = tree.PlanSkills()
	}

	skills := map[string]*Listed{}
	for name := range lock.Foreign {
		skills[name] = &Listed{Name: name, State: Foreign}
	}
	for _, name := range plan.Own {
		skills[name] = &Listed{Name: name, State: Broken} // until countTokens can read it
	}
	for name, want := range w.Manifest.Skills {
		skills[name] = &Listed{Name: name, Source: want.Source.Location.Full(), State: NotLocked}
	}
	parents := lock.Parents()
	for _, s := range plan.Skills {
		if e, ok := lock.Skills[s.Name]; ok {
			skills[s.Name] = &Listed{
				Name: s.Name, Version: e.Version, Source: e.Source, Path: e.Path, Commit: e.Commit, Tokens: e.Tokens,
				State: stateOf(s, e, w.Manifest.Skills[s.Name]), Capabilities: e.Capabilities, License: license.Expression(e.License), RequiredBy: parents[s.Name],
			}
		} else if len(s.Found) > 0 {
			skills[s.Name] = &Listed{Name: s.Name, State: NotLocked}
		}
	}
	all := audiences(w.Manifest, lock)
	for name, item := range skills {
		if all[name].limited {
			item.Agents = all[name].agents
		}
		if all[name].reach == onDemand {
			item.Load = manifest.OnDemand
		}
	}
	usage, entries, err := w.countTokens(ctx, skills, all)
	w.markWorkingCopies(skills)
	var list []Listed
	for _, name := range slices.Sorted(maps.Keys(skills)) {
		list = append(list, *skills[name])
	}

	for _, warning := range w.contextWarnings(w.Manifest, all, entries) {
		w.ui.Warn(warning)
	}
	if len(entries) > 0 {
		w.noteBareNames()
	}
	w.warnOfForeign()
	w.warnOfUnmanaged()
	if stale, staleErr := w.fetcher.Stale(ctx, w.Manifest, lock); w.HasManifest() && (cmp.Or(planErr, staleErr) != nil || len(plan.Drift)+len(stale) > 0) {
		w.ui.Hintf("the lock, the agents' folders or the index are out of date; `skillpm verify` says how")
	}
	return list, usage, err
}

// markWorkingCopies notes each working copy, but hides no state that needs attention.
func (w *Workspace) markWorkingCopies(skills map[string]*Listed) {
	for _, c := range WorkingCopies(w.FS) {
		if item := skills[c.Name]; item != nil {
			if item.Dev = c.Path; slices.Contains([]State{OK, Patched, Own}, item.State) {
				item.State = InDev
			}
		}
		if c.Missing {
			w.ui.Warn(c.Notice())
		} else {
			w.ui.Notef("%s comes from the working copy at %s.", c.Name, c.Path)
		}
	}
}

func stateOf(s install.SkillStatus, locked lockfile.Entry, want manifest.Entry) State {
	switch {
	case s.Outcome == install.Installed:
		return Missing
	case len(s.Left) > 0:
		return Edited
	case len(s.Found) > 0:
		return NeedsInstall
	case want.Disabled:
		return Disabled
	case locked.Patch != nil:
		return Patched
	}
	return OK
}

// countTokens fills in each skill's tokens as they are on disk, and adds them up.
// It also returns the entries of the enabled skills.
func (w *Workspace) countTokens(ctx context.Context, listed map[string]*Listed, all map[string]audience) (usage TokenUsage, entries []catalog.Entry, _ error) {
	opened, err := catalog.Open(w.SkillsDir(), catalog.Options{Disabled: w.Disabled(), Location: w.Manifest.Dir, ForUser: true})
	if errors.Is(err, fs.ErrNotExist) {
		return usage, nil, nil
	} else if err != nil {
		return usage, nil, err
	}
	skills := slices.DeleteFunc(opened.Skills(), func(s *catalog.Skill) bool { return listed[s.Name] == nil })
	parallel.For(ctx, len(skills), func(i int) {
		item, doc := listed[skills[i].Name], skills[i].Document
		item.Tokens, item.Declared = doc.Tokens(), doc.Version
		if item.License == "" { // an own skill, or one that an earlier release locked
			item.License, _ = license.Of(doc.License, func() (skill.Files, error) { return license.ReadDir(filepath.Join(w.SkillsDir(), item.Name)) })
		}
		if item.State == Broken {
			item.State = Own
		}
	})
	for _, s := range skills {
		entries = append(entries, s.Entry)
		cost := listed[s.Name].Tokens
		switch {
		case s.DisableModelInvocation:
			continue
		case all[s.Name].reach == resident:
			usage.Resident, usage.ResidentSkills = usage.Resident+cost.Metadata, usage.ResidentSkills+1
		}
		usage.Saved += cost.Body
	}
	if names, g := withReach(all, onDemand), w.guide(w.Manifest); len(names) > 0 {
		usage.OnDemand, usage.OnDemandSkills = tokens.Count(g.Name())+tokens.Count(guide.Description(g.Text(names))), len(names)
	}
	index, err := w.formatIndex(entries, w.Manifest, all)
	if diag.CodeOf(err) == diag.OverBudget {
		err = nil
	}
	usage.Always = tokens.Count(index)
	usage.Loaded = usage.Always + usage.Saved
	return usage, entries, err
}
