package ops

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// AddOptions say which skills to add.
type AddOptions struct {
	Options
	Sources []string // as the user typed them
	Agents  []manifest.Agent
	Link    manifest.LinkMode // if set, becomes the project's

	Skills []string // by name
	All    bool     // every skill that can be installed
	As     string   // another name for the one skill
	// AllByDefault sets All if no skill is named, for a user who asked not to be asked.
	AllByDefault bool
	Exclude      manifest.Globs // if set, replaces that of each skill

	Strict     bool // refuse a skill that has a lint error
	WithLinked bool // also add the siblings that the skills link to
}

// A ChoiceError means that a source has several skills, and none was chosen.
type ChoiceError struct {
	Skills []source.Skill
	err    error
}

func (e *ChoiceError) Error() string { return e.err.Error() }
func (e *ChoiceError) Unwrap() error { return e.err }

// An addition is one run of Add.
type addition struct {
	*Workspace
	opts     AddOptions
	req      *request
	browsers []*resolve.Browser

	taken   map[string]string                            // the names in use, by their folded form
	entries map[*resolve.Browser][]resolve.ManifestEntry // those that change the manifest
}

// Add puts skills in the manifest, locks them and installs them. Named skills
// are all or nothing. With All, those that cannot be installed are skipped.
func Add(ctx context.Context, w *Workspace, opts AddOptions) (_ *Result, err error) {
	if opts.Agents, err = w.resolveAgents(opts.Agents); err != nil {
		return nil, err
	}
	if err := w.loadLock(ctx, mayCreate); err != nil {
		return nil, err
	}
	req := newRequest(opts.Options, modeAdd)
	req.strict, req.agents, req.link, req.canSkip = opts.Strict, w.withAgents(opts.Agents), opts.Link, isSkillsFault
	a := &addition{Workspace: w, opts: opts, req: req, taken: map[string]string{}, entries: map[*resolve.Browser][]resolve.ManifestEntry{}}
	for _, name := range slices.Concat(w.Manifest.Names(), w.lock.Names()) {
		a.taken[skill.Fold(name)] = name
	}
	if err := a.fillRequest(ctx); err != nil {
		return &Result{Skipped: req.skipped}, err
	}
	result, err := w.apply(ctx, req)
	if err != nil {
		return result, err
	}
	w.warnOfForeign()
	a.advise(ctx)
	if len(w.Manifest.Skills) == 0 {
		w.suggestIndexBlock()
	}
	return result, nil
}

// isSkillsFault reports whether err is a problem with a skill. A problem with
// the network or this machine must not pass for a skipped skill.
func isSkillsFault(err error) bool {
	others := []diag.Code{diag.Failed, diag.GitFailed, diag.Unreachable, diag.Offline, diag.Interrupted, diag.HashMismatch}
	return !slices.Contains(others, diag.CodeOf(err))
}

// Offered lists the skills of each source, including broken ones and those
// that share a name. If skills are named, it lists only those.
func Offered(ctx context.Context, w *Workspace, sources, names []string) ([]source.Skill, error) {
	browsers, err := w.browse(ctx, resolve.New(w.fetcher), sources)
	if err != nil {
		return nil, err
	}
	var skills []source.Skill
	var missing error
	for _, b := range browsers {
		listing, err := b.List(ctx)
		if err != nil {
			return nil, err
		}
		if only := slices.DeleteFunc(append(slices.Clone(names), b.Spec.Skill), func(name string) bool { return name == "" }); len(only) > 0 {
			missing = listing.NotFound(only[0])
			listing.NearMisses = nil
			listing.Skills = slices.DeleteFunc(slices.Clone(listing.Skills), func(s source.Skill) bool { return !slices.ContainsFunc(only, s.IsNamed) })
		}
		w.warnOfNearMisses(listing)
		w.warnOfBroken(listing)
		skills = append(skills, listing.Skills...)
	}
	if len(skills) == 0 {
		return nil, missing
	}
	slices.SortStableFunc(skills, func(a, b source.Skill) int { return strings.Compare(a.Label(), b.Label()) })
	return skills, nil
}

// fillRequest chooses the skills, and adds their entries to the request.
func (a *addition) fillRequest(ctx context.Context) (err error) {
	if a.browsers, err = a.browse(ctx, a.useResolver(a.req), a.opts.Sources); err != nil {
		return err
	}
	choices, err := a.choose(ctx)
	for i := 0; err == nil && i < len(choices); i++ {
		err = a.addToManifest(ctx, a.browsers[i], choices[i])
	}
	// Linked skills may link to others in turn.
	for before := -1; err == nil && a.opts.WithLinked && before != len(a.req.edits)+len(a.req.skipped); {
		err = a.req.retry(ctx, func() error {
			_, err := a.resolve(ctx, a.req)
			return err
		})
		before = len(a.req.edits) + len(a.req.skipped)
		next := a.req.next
		for i := 0; err == nil && i < len(a.browsers); i++ {
			var linked []resolve.Choice
			if linked, err = a.linked(ctx, a.browsers[i], next); err == nil {
				err = a.addToManifest(ctx, a.browsers[i], linked)
			}
		}
	}
	return err
}

// choose returns the skills to take from each source.
func (a *addition) choose(ctx context.Context) ([][]resolve.Choice, error) {
	picked := make([][]source.Skill, len(a.browsers))
	for i, b := range a.browsers {
		var err error
		if name := b.Spec.Skill; name != "" {
			picked[i] = make([]source.Skill, 1)
			picked[i][0], err = b.Pick(ctx, name)
			err = hintForName(ctx, b, name, err)
		} else if len(a.opts.Skills) == 0 {
			picked[i], err = a.chooseUnnamed(ctx, b)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, name := range a.opts.Skills {
		i, s, err := a.findInSources(ctx, name)
		if err != nil {
			return nil, err
		}
		picked[i] = append(picked[i], s)
	}
	choices, count := make([][]resolve.Choice, len(picked)), 0
	for i, skills := range picked {
		seen := map[string]bool{}
		for _, s := range skills {
			if !seen[s.Path] {
				choices[i] = append(choices[i], resolve.Choice{Name: cmp.Or(a.opts.As, s.Name()), Skill: s})
				seen[s.Path], count = true, count+1
			}
		}
	}
	if a.opts.As != "" && count > 1 {
		return nil, diag.New(diag.Usage, "--as names one skill, but %d are chosen", count).WithHint("add them one at a time")
	}
	return choices, nil
}

// findInSources returns the index of the one source that has a skill of that name.
func (a *addition) findInSources(ctx context.Context, name string) (at int, found source.Skill, err error) {
	at = -1
	var missing error
	for i, b := range a.browsers {
		switch s, err := b.Pick(ctx, name); {
		case diag.CodeOf(err) == diag.SkillNotFound:
			missing = cmp.Or(missing, hintForName(ctx, b, name, err))
		case err != nil:
			return 0, s, err
		case at >= 0:
			return 0, s, diag.New(diag.ChoiceNeeded, "both %s and %s have a skill named %s", a.browsers[at].Spec, b.Spec, name).
				WithHint("add them one at a time, and give one another name with --as")
		default:
			at, found = i, s
		}
	}
	if at < 0 {
		return 0, found, missing
	}
	return at, found, nil
}

// chooseUnnamed takes all of a source's skills, or its only one, or asks.
func (a *addition) chooseUnnamed(ctx context.Context, b *resolve.Browser) ([]source.Skill, error) {
	if s, ok, err := b.Named(ctx); !a.opts.All && (ok || err != nil) {
		return []source.Skill{s}, err
	}
	listing, err := b.List(ctx)
	if err != nil {
		return nil, err
	}
	skills, ties := listing.Distinct()
	a.warnOfNearMisses(listing)
	a.opts.All = a.opts.All || a.opts.AllByDefault && len(skills)+len(ties) > 1
	switch tied := slices.Sorted(maps.Keys(ties)); {
	case a.opts.All:
		for _, name := range tied {
			a.req.skipped = append(a.req.skipped, Skipped{name, ties[name]})
		}
		return skills, nil
	case len(skills) == 1 && len(ties) == 0:
		return skills, nil
	case len(skills) == 0 && len(ties) == 1:
		return nil, ties[tied[0]]
	case a.ui.Prompter() != nil:
		return a.ui.Prompter().Choose(ctx, slices.DeleteFunc(skills, func(s source.Skill) bool { return s.Err != nil }))
	}
	return nil, &ChoiceError{listing.Skills, diag.New(diag.ChoiceNeeded, "%s has %d skills; say which you want", listing.Where, len(skills)+len(ties)).
		WithHint("pass -s NAME for each, or --all")}
}

// addToManifest adds the choices from one source to the request.
func (a *addition) addToManifest(ctx context.Context, b *resolve.Browser, choices []resolve.Choice) error {
	for _, e := range b.ManifestEntries(ctx, choices) {
		err := cmp.Or(e.Err, a.checkName(e))
		if err != nil && a.opts.All && isSkillsFault(err) {
			a.req.skipped = append(a.req.skipped, Skipped{cmp.Or(e.Name, e.Skill.Label()), err})
			continue
		} else if err != nil {
			return err
		}
		// Adding a skill again, with no range or ref, is no reason to move it.
		want, isWanted := a.wanted(e.Name)
		if !isWanted || b.Spec.Version+b.Spec.Ref != "" {
			want.Source, a.entries[b] = e.Spec, append(a.entries[b], e)
		}
		if len(a.opts.Exclude) > 0 {
			want.Exclude = a.opts.Exclude
		}
		// An agent that the user names must end up seeing the skill.
		want.Disabled = want.Disabled && len(a.opts.Agents) == 0
		if want.Agents != nil {
			want.Agents = manifest.MergeAgents(want.Agents, a.opts.Agents)
		}
		a.req.set(e.Name, want)
		a.req.intents[e.Name], a.taken[skill.Fold(e.Name)] = install.Add, e.Name
		if a.opts.All {
			a.req.optional[e.Name] = true
		}
	}
	return nil
}

// wanted returns a skill's manifest entry as the request has it so far.
func (a *addition) wanted(name string) (manifest.Entry, bool) {
	if e := a.req.edits[name]; e != nil {
		return *e, true
	}
	e, ok := a.Manifest.Skills[name]
	return e, ok
}

// checkName refuses a missing name, and one that another skill has in any letter case.
func (a *addition) checkName(e resolve.ManifestEntry) error {
	name, isTaken := a.taken[skill.Fold(e.Name)]
	switch {
	case e.Name == "":
		return diag.New(diag.InvalidSkill, "neither the name %q nor the folder's, %q, can be a skill's folder here", e.Skill.Doc.Name, e.Skill.Folder).WithHint("choose a name with --as")
	case a.lock.Foreign[e.Name] != nil:
		return a.errForeignName(e.Name)
	case !isTaken:
		return nil
	}
	want, _ := a.wanted(name)
	other := want.Source
	if locked, ok := a.lock.Skills[name]; ok && (other.Location == "" || locked.IsAt(other.Location, other.Path)) {
		other = manifest.Source{Location: locked.Source.Short(), Path: locked.Path}
	}
	// A skill that is found by name is the same one wherever in the repository it has moved.
	isByName := e.Spec.Path == "" && want.Source.Path == ""
	isSame := other.Location.Same(e.Spec.Location) && (isByName || other.Path == "" || other.Path == e.Skill.Path) ||
		other.Location.IsLocal() && other.Location.Join(other.Path) == e.Spec.Location
	if name == e.Name && isSame {
		return nil
	}
	return diag.New(diag.Occupied, "there is already a skill named %s", name).
		WithDetails("installed  "+manifest.Source{Location: other.Location, Path: other.Path}.String(), "adding     "+e.Spec.String()).
		WithHint("install this one under another name with --as NAME, or first run `skillpm remove %s`", diag.Quote(name))
}

// linked returns the skills of a source that the added ones link to, and that
// the project lacks.
func (a *addition) linked(ctx context.Context, b *resolve.Browser, next *resolution) ([]resolve.Choice, error) {
	found := map[string]resolve.Choice{}
	for name := range next.Lock().Closure(slices.Collect(maps.Keys(a.req.edits))...) {
		e, ok := next.Skills[name]
		if !ok {
			continue // it was added after next was resolved
		}
		files, _ := a.fetcher.Find(ctx, lockfile.Pin{Name: name, Entry: e})
		folders, err := files.LinkedSiblings()
		if err != nil {
			return nil, err
		}
		for _, folder := range folders {
			s, ok, err := b.Beside(ctx, e, folder)
			if err != nil {
				return nil, err
			}
			if !ok || s.Err != nil || s.Name() == "" {
				continue
			}
			if _, have := next.Skills[s.Name()]; !have && !a.isOwn(s.Name()) && !a.req.wasSkipped(s.Name()) {
				found[s.Name()] = resolve.Choice{Name: s.Name(), Skill: s}
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b resolve.Choice) int { return strings.Compare(a.Name, b.Name) }), nil
}
