package ops

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// IsSource reports whether arg, typed in the folder dir, names a skill at its
// source, as `add` takes it, and not an installed one.
func IsSource(dir, arg string) bool {
	if manifest.Location(arg).HasFileName() {
		if info, err := os.Stat(filepath.Join(dir, arg)); err == nil && info.Mode().IsRegular() {
			return true
		}
	}
	return strings.ContainsAny(arg, `/\:`) || strings.HasPrefix(arg, ".")
}

// ReadRemote downloads the one skill that `add` would take for arg. It changes
// nothing in the project, and needs none.
func ReadRemote(ctx context.Context, w *Workspace, arg string) (resolve.Reading, error) {
	b, s, err := w.findRemote(ctx, arg)
	if err != nil {
		return resolve.Reading{}, err
	}
	return b.Read(ctx, s)
}

// findRemote returns the one skill that `add` would take for arg, and its source.
func (w *Workspace) findRemote(ctx context.Context, arg string) (*resolve.Browser, source.Skill, error) {
	browsers, err := w.browse(ctx, resolve.New(w.fetcher), []string{arg})
	if err != nil {
		return nil, source.Skill{}, err
	}
	s, err := w.chooseOne(ctx, browsers[0])
	return browsers[0], s, err
}

// chooseOne returns the skill that b's source names, or else its only one.
func (w *Workspace) chooseOne(ctx context.Context, b *resolve.Browser) (source.Skill, error) {
	agent := w.chosenAgent(nil)
	if name := b.Spec.Skill; name != "" {
		c, err := b.Choose(ctx, name, agent)
		return c.Skill, hintForName(ctx, b, name, err)
	}
	if s, ok, err := b.Named(ctx); ok || err != nil {
		return s, err
	}
	listing, err := b.List(ctx)
	if err != nil {
		return source.Skill{}, err
	}
	offers := listing.Offers(agent)
	if offered := slices.DeleteFunc(slices.Clone(offers), func(o source.Offer) bool { return o.Withheld != "" }); len(offered) > 0 {
		offers = offered
	}
	if len(offers) == 1 {
		return offers[0].Skill, offers[0].Err
	}
	var names []string
	for _, o := range offers {
		names = append(names, o.Name)
	}
	return source.Skill{}, diag.New(diag.ChoiceNeeded, "%s has %d skills; say which you want", listing.Where, len(offers)).
		WithDetails("it has: " + diag.Abridge(names, 10)).WithHint("name one as SOURCE@NAME or SOURCE//PATH; see them all with `skillpm add SOURCE --list`")
}
