package resolve

import (
	"context"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/plugin"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/text/suggest"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// BrowsePlugin returns a Browser for the skills of one plugin that b's source
// describes. If the plugin is in another repository, it opens that at the
// commit that the marketplace pins.
func (b *Browser) BrowsePlugin(ctx context.Context, name string, agent manifest.Agent) (*Browser, error) {
	listing, err := b.snapshot.List(ctx)
	if err != nil {
		return nil, err
	}
	p, ok := listing.Catalog.Find(name, agent)
	// A marketplace that cannot be read may give the name another meaning.
	if !ok || p.Marketplace == "" && listing.Catalog.HasBrokenMarketplace() {
		return nil, noSuchPlugin(listing, name)
	}
	narrowed := new(*b)
	if p.Repository != "" && b.Spec.Type != "" {
		return nil, diag.New(diag.InvalidSource, "the plugin %s is in %s, and only a marketplace in git can pin that", name, p.Repository).
			WithHint("add it from the marketplace's repository, or from its own")
	}
	if p.Repository != "" {
		marketplace := manifest.Source{Location: b.Spec.Location, Version: b.Spec.Version, Ref: b.Spec.Ref}
		spec := manifest.Source{Location: p.Repository, Skill: b.Spec.Skill, Plugin: manifest.Plugin{Name: name, Marketplace: marketplace.String()}}
		if narrowed, err = b.resolver.Browse(ctx, spec); err == nil {
			listing, err = narrowed.snapshot.List(ctx)
		}
		if err != nil {
			return nil, diag.About("the plugin "+name, err)
		}
		p = listing.Catalog.Open(p)
	}
	switch {
	case p.Err != nil:
		return nil, diag.About("the plugin "+name+" cannot be installed", p.Err)
	case len(p.Skills) == 0 && len(p.OtherParts) > 0:
		return nil, diag.New(diag.SkillNotFound, "the plugin %s has no skills, only %s", name, plugin.Join(p.OtherParts)).
			WithHint("skillpm installs only skills; install this plugin with your agent's own command")
	case len(p.Skills) == 0:
		return nil, diag.New(diag.SkillNotFound, "the plugin %s has no skills in the folder %s of %s", name, p.Dir, listing.Where)
	}
	narrowed.Plugin = &p
	return narrowed, nil
}

// HasPlugin reports whether the source describes a plugin of that name.
func (b *Browser) HasPlugin(ctx context.Context, name string) bool {
	listing, _ := b.snapshot.List(ctx)
	_, ok := listing.Catalog.Find(name, "")
	return ok
}

func noSuchPlugin(listing source.Listing, name string) error {
	if problems := listing.Catalog.Problems; len(problems) > 0 {
		err := diag.New(diag.InvalidSource, "the plugin %s cannot be found in %s", name, listing.Where)
		for _, problem := range problems[:min(len(problems), 10)] {
			err.WithDetails(problem.Error())
		}
		return err.WithHint("ask its author to fix that; until then, add the skills by name")
	}
	var names []string
	for _, p := range listing.Plugins() {
		names = append(names, p.Name)
	}
	slices.Sort(names)
	err := diag.New(diag.SkillNotFound, "%s has no plugin named %s", listing.Where, name)
	if near, ok := suggest.Closest(name, slices.Compact(names)); ok {
		return err.WithHint("did you mean %s?", near)
	}
	return err.WithHint("see what it has with `skillpm add SOURCE --list`")
}
