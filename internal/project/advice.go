package project

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// linked returns the skills beside the new ones that those point at, and that
// the project lacks.
func (a *adder) linked(ctx context.Context, offer *pin.Offer, resolved *pin.Result) ([]pin.Choice, error) {
	var choices []pin.Choice
	lock := lockfile.Lock{Skills: resolved.Skills}
	for _, name := range slices.Sorted(maps.Keys(lock.Closure(slices.Collect(maps.Keys(a.added))...))) {
		files, _ := a.contentOf(ctx, lockfile.Pin{Name: name, Entry: resolved.Skills[name]})
		folders, err := files.LinkedSiblings()
		if err != nil {
			return nil, err
		}
		for _, folder := range folders {
			s, ok, err := offer.Beside(ctx, resolved.Skills[name], folder)
			if err != nil {
				return nil, err
			}
			if !ok || s.Err != nil || s.Name() == "" {
				continue
			}
			_, have := resolved.Skills[s.Name()]
			if !have && !a.isOwn(s.Name()) && !slices.ContainsFunc(a.skipped, func(k Skipped) bool { return k.Name == s.Name() }) &&
				!slices.ContainsFunc(choices, func(c pin.Choice) bool { return c.Name == s.Name() }) {
				choices = append(choices, pin.Choice{Name: s.Name(), Skill: s})
			}
		}
	}
	slices.SortFunc(choices, func(a, b pin.Choice) int { return strings.Compare(a.Name, b.Name) })
	return choices, nil
}

// addLinked adds the linked skills, and reports whether there were any.
func (a *adder) addLinked(ctx context.Context, resolved *pin.Result) (bool, error) {
	before := len(a.added) + len(a.skipped)
	for _, offer := range a.offers {
		choices, err := a.linked(ctx, offer, resolved)
		if err == nil {
			err = a.record(ctx, offer, choices, a.All)
		}
		if err != nil {
			return false, err
		}
	}
	return len(a.added)+len(a.skipped) > before, nil
}

// advise says what the user may want to do next.
func (a *adder) advise(ctx context.Context, resolved *pin.Result) {
	for _, offer := range a.offers {
		a.adviseReleases(offer)
		choices, _ := a.linked(ctx, offer, resolved) // only advice is lost
		if len(choices) > 0 {
			var names []string
			for _, c := range choices {
				names = append(names, c.Name)
			}
			a.ui().Notef("These skills point at others that are not installed: %s.", strings.Join(names, ", "))
			a.ui().Hintf("add them with `%s`, or run the same command with --with-linked", a.addCommand(offer.Source, choices))
		}
	}
	if !a.DryRun && a.Manifest.Vendor && !a.opts.Global {
		a.warnOfIgnored(ctx, resolved)
	}
}

func (a *adder) adviseReleases(offer *pin.Offer) {
	byRange := map[string][]pin.Choice{}
	for _, name := range slices.Sorted(maps.Keys(a.recordings)) {
		if rec := a.recordings[name]; a.added[name] == offer {
			for _, warning := range rec.Warnings {
				a.warnf("%s", warning)
			}
			if rec.Release != "" {
				byRange[rec.Release] = append(byRange[rec.Release], rec.Choice)
			}
		}
	}
	for _, release := range slices.Sorted(maps.Keys(byRange)) {
		src, choices := offer.Source, byRange[release]
		var names []string
		for _, c := range choices {
			names = append(names, c.Name)
		}
		src.Version = release
		a.ui().Notef("Following the default branch, which differs from the highest release, for %s.", source.Abridge(names, 5))
		a.ui().Hintf("to follow releases instead, use the range %s, as in `%s`", release, a.addCommand(src, choices[:1]))
	}
}

// addCommand spells the command that adds choices from src.
func (a *adder) addCommand(src manifest.Source, choices []pin.Choice) string {
	words := []string{"skillpm", "add"}
	src.Skill, src.Path = "", ""
	if a.library.IsFolder(src) {
		for _, c := range choices {
			words = append(words, fail.Quote(a.fromHere(src.Location.Join(c.Skill.Path))))
		}
		return strings.Join(words, " ")
	}
	if src.Location.IsLocal() {
		src.Location = manifest.Location(a.fromHere(src.Location))
	}
	words = append(words, fail.Quote(src.String()))
	for _, c := range choices {
		words = append(words, "-s", fail.Quote(c.Skill.Label()))
		if c.Name != c.Skill.Label() {
			words = append(words, "--as", fail.Quote(c.Name))
		}
	}
	return strings.Join(words, " ")
}

// fromHere returns a local location as the user would type it.
func (a *adder) fromHere(location manifest.Location) string {
	rel, err := filepath.Rel(a.opts.Dir, a.library.Path(location))
	if err != nil {
		return a.library.Path(location)
	}
	return string(manifest.Location(".").Join(rel))
}

// warnOfIgnored names the files that a commit, and so a clone, would lack.
func (a *adder) warnOfIgnored(ctx context.Context, resolved *pin.Result) {
	var files []string
	for _, name := range slices.Sorted(maps.Keys(resolved.Built)) {
		for _, f := range resolved.Built[name].Files {
			files = append(files, path.Join(a.Manifest.Dir, name, f.Path))
		}
	}
	if ignored, _, _ := git.Ignored(ctx, a.Root, files); len(ignored) > 0 {
		a.ui().Warn(fail.New(fail.Failed, "git ignores files of the new skills, so a clone would lack them: %s", source.Abridge(ignored, 5)).
			WithHint(`commit them with `+"`git add --force`"+`, or set "vendor": false in %s`, manifest.FileName))
	}
}
