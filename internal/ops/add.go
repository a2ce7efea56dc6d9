package ops

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/resolve"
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

	// Plugins narrows each source to these plugins. If no skill is named, all of theirs are added.
	Plugins []string

	Skills []string // by name
	All    bool     // every skill that can be installed
	As     string   // another name for the one skill
	// AllByDefault sets All if no skill is named, for a user who asked not to be asked.
	AllByDefault bool
	Exclude      manifest.Globs // if set, replaces that of each skill

	OnDemand   bool // keep the skills out of the agents' folders and the index
	NoVendor   bool // keep the skills' files out of git
	Strict     bool // refuse a skill that has a lint error
	WithLinked bool // also add the siblings that the skills link to
}

// An addition is one run of Add.
type addition struct {
	*Workspace
	opts     AddOptions
	req      *request
	agent    manifest.Agent // whose build of a skill is preferred; may be empty
	browsers []*resolve.Browser

	taken   map[string]string                            // the names in use, by their folded form
	paths   map[string]string                            // the folder of each skill that is being added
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
	w.heedNewestDenials(ctx)
	req := newRequest(opts.Options, modeAdd)
	req.strict, req.agents, req.link, req.canSkip = opts.Strict, w.withAgents(opts.Agents), opts.Link, isSkillsFault
	a := &addition{Workspace: w, opts: opts, req: req, agent: w.chosenAgent(opts.Agents), paths: map[string]string{}, taken: map[string]string{}, entries: map[*resolve.Browser][]resolve.ManifestEntry{}}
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

// fillRequest chooses the skills, and adds their entries to the request.
func (a *addition) fillRequest(ctx context.Context) (err error) {
	if a.browsers, err = a.browsePlugins(ctx, a.useResolver(a.req), a.opts); err != nil {
		return err
	}
	choices, err := a.choose(ctx)
	parallel.Wait(len(choices), len(choices), func(i int) { a.browsers[i].PrefetchReleases(ctx, choices[i]) })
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
		if !isWanted || b.Spec.Version+b.Spec.Ref+b.Spec.Plugin.Name != "" {
			want.Source, a.entries[b] = e.Spec, append(a.entries[b], e)
		}
		if len(a.opts.Exclude) > 0 {
			want.Exclude = a.opts.Exclude
		}
		want.Unvendored = want.Unvendored || a.opts.NoVendor
		if a.opts.OnDemand {
			want.Load, a.req.mustHide[e.Name] = manifest.OnDemand, true
		}
		// An agent that the user names must end up seeing the skill.
		want.Disabled = want.Disabled && len(a.opts.Agents) == 0
		if want.Agents != nil {
			want.Agents = manifest.MergeAgents(want.Agents, a.opts.Agents)
		}
		a.req.set(e.Name, want)
		a.paths[e.Name] = e.Skill.Path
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
	if other.Path == "" && !other.Location.IsLocal() {
		other.Path = a.paths[name]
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
