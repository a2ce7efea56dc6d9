package ops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/plugin"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A ChoiceError means that a source has several skills, and none was chosen.
type ChoiceError struct {
	Offering Offering
	err      error
}

func (e *ChoiceError) Error() string { return e.err.Error() }
func (e *ChoiceError) Unwrap() error { return e.err }

// chosenAgent returns the one agent that the user named, or else the manifest's
// only one. Agents share one copy of a skill, so with several it returns "".
func (w *Workspace) chosenAgent(named []manifest.Agent) (chosen manifest.Agent) {
	if len(named) == 0 {
		named = w.Manifest.Agents
	}
	for _, agent := range named {
		target, _ := agent.Target()
		if chosen != "" && chosen != target.Agent {
			return ""
		}
		chosen = target.Agent
	}
	return chosen
}

// choose returns the skills to take from each source.
func (a *addition) choose(ctx context.Context) ([][]resolve.Choice, error) {
	picked := make([][]source.Choice, len(a.browsers))
	for i, b := range a.browsers {
		var err error
		if name := b.Spec.Skill; name != "" {
			picked[i] = make([]source.Choice, 1)
			picked[i][0], err = a.chooseNamed(ctx, b, name)
		} else if len(a.opts.Skills) == 0 {
			picked[i], err = a.chooseUnnamed(ctx, b)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, name := range a.opts.Skills {
		i, c, err := a.findInSources(ctx, name)
		if err != nil {
			return nil, err
		}
		picked[i] = append(picked[i], c)
	}
	choices, count := make([][]resolve.Choice, len(picked)), 0
	byFolder := map[string][]string{}
	for _, name := range a.lock.Names() {
		e := a.lock.Skills[name]
		byFolder[folderKey(e.Source, e.Path)] = append(byFolder[folderKey(e.Source, e.Path)], name)
	}
	for i, b := range a.browsers {
		seen := map[string]bool{}
		for _, c := range picked[i] {
			if !seen[c.Path] {
				choices[i] = append(choices[i], resolve.Choice{Name: a.nameFor(b, c.Skill, byFolder[folderKey(b.Spec.Location, c.Path)]), Skill: c.Skill})
				seen[c.Path], count = true, count+1
			}
		}
		a.notePassedOver(picked[i])
		if p := b.Plugin; p != nil && len(p.OtherParts) > 0 {
			a.ui.Notef("The plugin %s also has %s, which skillpm does not install.", p.Name, plugin.Join(p.OtherParts))
		}
	}
	if a.opts.As != "" && count > 1 {
		return nil, diag.New(diag.Usage, "--as names one skill, but %d are chosen", count).WithHint("add them one at a time")
	}
	return choices, nil
}

// folderKey returns a key that is the same for every spelling of a skill's place.
func folderKey(location manifest.Location, dir string) string {
	if location.IsLocal() {
		return string(location.Join(dir))
	}
	return dir
}

// nameFor returns the name to install s under. A folder that is installed
// already keeps its name, unless the user asks for the skill by another.
// lockedNames has at least the skills that are locked at that folder.
func (a *addition) nameFor(b *resolve.Browser, s source.Skill, lockedNames []string) string {
	name := cmp.Or(a.opts.As, s.Name())
	if a.opts.As != "" || a.lock.Skills[name].IsAt(b.Spec.Location, s.Path) {
		return name
	}
	for _, locked := range lockedNames {
		if !a.lock.Skills[locked].IsAt(b.Spec.Location, s.Path) {
			continue
		}
		a.ui.Notef("%s is installed already, under the name %s.", s.Label(), locked)
		if len(a.opts.Skills) == 0 && b.Spec.Skill == "" {
			return locked
		}
		break
	}
	return name
}

func (a *addition) chooseNamed(ctx context.Context, b *resolve.Browser, name string) (source.Choice, error) {
	c, err := b.Choose(ctx, name, a.agent)
	if locked, ok := a.lockedCopy(b, c); ok {
		return locked, nil
	}
	return c, hintForName(ctx, b, name, err)
}

// lockedCopy returns the copy that the project has already, if it is one of c's.
// Adding a skill again never swaps it for another copy.
func (a *addition) lockedCopy(b *resolve.Browser, c source.Choice) (source.Choice, bool) {
	for _, s := range c.Copies {
		if a.lock.Skills[cmp.Or(a.opts.As, s.Name())].IsAt(b.Spec.Location, s.Path) {
			return source.Choice{Skill: s}, true
		}
	}
	return c, false
}

// findInSources returns the index of the one source that has a skill of that name.
func (a *addition) findInSources(ctx context.Context, name string) (at int, found source.Choice, err error) {
	at = -1
	var missing error
	for i, b := range a.browsers {
		switch c, err := a.chooseNamed(ctx, b, name); {
		case diag.CodeOf(err) == diag.SkillNotFound:
			missing = cmp.Or(missing, err)
		case err != nil:
			return 0, c, err
		case at < 0:
			at, found = i, c
		case a.browsers[at].Spec != b.Spec || c.Path != found.Path: // two plugins may share a skill
			return 0, c, diag.New(diag.ChoiceNeeded, "both %s and %s have a skill named %s", a.browsers[at], b, name).
				WithHint("add them one at a time, and give one another name with --as")
		}
	}
	if at < 0 {
		return 0, found, missing
	}
	return at, found, nil
}

// chooseUnnamed takes all that a source or a plugin offers, or its only skill, or asks.
func (a *addition) chooseUnnamed(ctx context.Context, b *resolve.Browser) ([]source.Choice, error) {
	if s, ok, err := b.Named(ctx); !a.opts.All && (ok || err != nil) {
		return []source.Choice{{Skill: s}}, err
	}
	listing, err := b.List(ctx)
	if b.Plugin == nil && b.Spec.Path == "" {
		a.noteRemotePlugins(listing)
	}
	if err != nil {
		return nil, err
	}
	a.warnOfNearMisses(listing)
	offers, err := a.offersOf(listing)
	if err != nil {
		return nil, err
	}
	var choices []source.Choice
	var ties []Skipped
	for _, o := range offers {
		if c, isLocked := a.lockedCopy(b, o.Choice); isLocked || o.Err == nil {
			choices = append(choices, c)
		} else {
			ties = append(ties, Skipped{o.Name, o.Err})
		}
	}
	a.opts.All = a.opts.All || a.opts.AllByDefault && len(offers) > 1 && b.Plugin == nil
	switch takesAll := len(offers) == 1 || b.Plugin != nil; {
	case a.opts.All:
		a.req.skipped = append(a.req.skipped, ties...)
		return choices, nil
	case takesAll && len(ties) > 0:
		return nil, ties[0].Err
	case takesAll:
		return choices, nil
	case a.ui.Prompter() != nil:
		for _, tie := range ties {
			a.ui.Warn(tie.Err)
		}
		return a.ask(ctx, b, choices)
	}
	return nil, &ChoiceError{offeringOf(listing), diag.New(diag.ChoiceNeeded, "%s has %d skills; say which you want", listing.Where, len(offers)).
		WithHint("pass -s NAME for each, or --all")}
}

// offersOf returns what the publisher offers to users, and says what that leaves out.
func (a *addition) offersOf(listing source.Listing) ([]source.Offer, error) {
	var offers []source.Offer
	var withheld []string
	for _, o := range listing.Offers(a.agent) {
		if o.Withheld == "" {
			offers = append(offers, o)
		} else {
			withheld = append(withheld, fmt.Sprintf("%s (%s)", o.Name, o.Withheld))
		}
	}
	names := diag.Abridge(withheld, 3)
	switch {
	case len(offers) == 0:
		return nil, diag.New(diag.SkillNotFound, "%s offers no skills to users, and has only %s", listing.Where, names).WithHint("to install one anyway, pass -s NAME")
	case len(withheld) == 1:
		a.ui.Notef("Left out 1 skill that is not offered to users: %s.", names)
	case len(withheld) > 1:
		a.ui.Notef("Left out %d skills that are not offered to users: %s.", len(withheld), names)
	}
	return offers, nil
}

// A Describer returns the facts of the i-th skill in a list that the user is
// choosing from. It may download the skill, and never prompts. With an error it
// still returns the description and the body.
type Describer func(ctx context.Context, i int) (Facts, error)

func (a *addition) ask(ctx context.Context, b *resolve.Browser, choices []source.Choice) ([]source.Choice, error) {
	var skills []source.Skill
	for _, c := range choices {
		if c.Err == nil {
			skills = append(skills, c.Skill)
		} else if c.Listed {
			a.ui.Warn(diag.About(c.Label()+" cannot be installed", c.Err))
		}
	}
	a.git.Interactive = false // the picker has the terminal
	picked, err := a.ui.Prompter().Choose(ctx, skills, func(ctx context.Context, i int) (Facts, error) {
		facts, err := Preview(ctx, a.Workspace, b, skills[i])
		facts.Description, facts.Body = skills[i].Doc.Description, skills[i].Doc.Body
		return facts, err
	})
	a.git.Interactive = true
	return slices.DeleteFunc(choices, func(c source.Choice) bool {
		return !slices.ContainsFunc(picked, func(s source.Skill) bool { return s.Path == c.Path })
	}), err
}

// noteRemotePlugins says that a marketplace has more than its own skills.
func (a *addition) noteRemotePlugins(listing source.Listing) {
	var names []string
	for _, p := range offeringOf(listing).Plugins {
		if p.Repository != "" && !slices.ContainsFunc(a.browsers, func(b *resolve.Browser) bool { return b.Spec.Location.Same(p.Repository) }) {
			names = append(names, p.Name)
		}
	}
	if len(names) > 0 {
		a.ui.Notef("Plugins in other repositories are added only with --plugin NAME: %s.", diag.Abridge(names, 3))
	}
}

// notePassedOver says in one line which different copies were not taken.
func (a *addition) notePassedOver(choices []source.Choice) {
	choices = slices.DeleteFunc(slices.Clone(choices), func(c source.Choice) bool { return len(c.PassedOver()) == 0 })
	if len(choices) == 0 {
		return
	}
	var line strings.Builder
	fmt.Fprintf(&line, "Chose %s over %s.", choices[0].Path, diag.Abridge(choices[0].PassedOver(), 3))
	var others []string
	for _, c := range choices[1:] {
		others = append(others, c.Label())
	}
	if len(others) > 0 {
		fmt.Fprintf(&line, " Also passed over other copies of %s; --list shows them.", diag.Abridge(others, 3))
	}
	a.ui.Notef("%s", line.String())
}
