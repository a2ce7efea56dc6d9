package ops

import (
	"context"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/plugin"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source"
)

// An Offering is what some sources have to add.
type Offering struct {
	Skills  []OfferedSkill // sorted by name
	Plugins []plugin.Plugin
}

// An OfferedSkill is a skill, and how its publisher presents it.
type OfferedSkill struct {
	source.Skill
	Plugins  []string // the names of those that have it
	Withheld source.Withheld
}

// Offered lists the skills of each source, including broken ones and those
// that share a name. If opts names skills or plugins, it lists only those.
func Offered(ctx context.Context, w *Workspace, opts AddOptions) (Offering, error) {
	browsers, err := w.browsePlugins(ctx, resolve.New(w.fetcher), opts)
	if err != nil {
		return Offering{}, err
	}
	var all Offering
	var missing error
	for _, b := range browsers {
		listing, err := b.List(ctx)
		offering := offeringOf(listing)
		if b.Spec.Path != "" && b.Plugin == nil {
			offering.dropOtherPlugins()
		}
		// A marketplace need not have any skills of its own.
		if err != nil && len(offering.Plugins) == 0 {
			return Offering{}, err
		}
		if only := slices.DeleteFunc(append(slices.Clone(opts.Skills), b.Spec.Skill), func(name string) bool { return name == "" }); len(only) > 0 {
			missing = hintForName(ctx, b, only[0], listing.NotFound(only[0]))
			offering.Plugins, listing.NearMisses = nil, nil
			offering.Skills = slices.DeleteFunc(offering.Skills, func(s OfferedSkill) bool { return !slices.ContainsFunc(only, s.IsNamed) })
			listing.Skills = slices.DeleteFunc(slices.Clone(listing.Skills), func(s source.Skill) bool { return !slices.ContainsFunc(only, s.IsNamed) })
		}
		w.warnOfNearMisses(listing)
		w.warnOfBroken(listing)
		all.Skills, all.Plugins = append(all.Skills, offering.Skills...), append(all.Plugins, offering.Plugins...)
	}
	if len(all.Skills)+len(all.Plugins) == 0 {
		return Offering{}, missing
	}
	all.sort()
	return all, nil
}

func offeringOf(listing source.Listing) Offering {
	var o Offering
	pluginsOf, seen := map[string][]string{}, map[string]bool{"": true}
	for _, p := range listing.Plugins() {
		// --plugin takes the first of a name.
		if seen[p.Name] {
			continue
		}
		o.Plugins, seen[p.Name] = append(o.Plugins, p), true
		for _, dir := range p.Skills {
			pluginsOf[dir] = append(pluginsOf[dir], p.Name)
		}
	}
	withheld := listing.Withheld()
	for _, s := range listing.Skills {
		o.Skills = append(o.Skills, OfferedSkill{s, pluginsOf[s.Path], withheld[s.Path]})
	}
	o.sort()
	return o
}

// dropOtherPlugins leaves out the plugins that have none of o's skills.
func (o *Offering) dropOtherPlugins() {
	hasSkills := map[string]bool{}
	for _, s := range o.Skills {
		for _, name := range s.Plugins {
			hasSkills[name] = true
		}
	}
	o.Plugins = slices.DeleteFunc(o.Plugins, func(p plugin.Plugin) bool { return !hasSkills[p.Name] })
}

func (o Offering) sort() {
	slices.SortStableFunc(o.Skills, func(a, b OfferedSkill) int { return strings.Compare(a.Label(), b.Label()) })
	slices.SortStableFunc(o.Plugins, func(a, b plugin.Plugin) int { return strings.Compare(a.Name, b.Name) })
}
