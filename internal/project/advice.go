package project

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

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
		a.ui().Notef("Following the default branch, which differs from the highest release, for %s.", diag.Abridge(names, 5))
		a.ui().Hintf("to follow releases instead, use the range %s, as in `%s`", release, a.addCommand(src, choices[:1]))
	}
}

// addCommand spells the command that adds choices from src.
func (a *adder) addCommand(src manifest.Source, choices []pin.Choice) string {
	words := []string{"skillpm", "add"}
	src.Skill, src.Path = "", ""
	if a.library.IsFolder(src) {
		for _, c := range choices {
			words = append(words, diag.Quote(a.fromHere(src.Location.Join(c.Skill.Path))))
		}
		return strings.Join(words, " ")
	}
	if src.Location.IsLocal() {
		src.Location = manifest.Location(a.fromHere(src.Location))
	}
	words = append(words, diag.Quote(src.String()))
	for _, c := range choices {
		words = append(words, "-s", diag.Quote(c.Skill.Label()))
		if c.Name != c.Skill.Label() {
			words = append(words, "--as", diag.Quote(c.Name))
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
		a.ui().Warn(diag.New(diag.Failed, "git ignores files of the new skills, so a clone would lack them: %s", diag.Abridge(ignored, 5)).
			WithHint(`commit them with `+"`git add --force`"+`, or set "vendor": false in %s`, manifest.FileName))
	}
}

// warnOfTracked says, as skills stop being vendored, that git still has them.
func (p *Project) warnOfTracked(ctx context.Context, r *Report) {
	ignoreFile := path.Join(p.Manifest.Dir, ".gitignore")
	at := slices.IndexFunc(r.Skills, func(s SkillReport) bool { return s.Old != nil && s.New != nil })
	if p.Manifest.Vendor || at < 0 || !slices.ContainsFunc(r.Mended, func(e install.Edit) bool { return e.Path == ignoreFile }) {
		return
	}
	if _, ok := git.Tracked(ctx, p.Root, path.Join(p.Manifest.Dir, r.Skills[at].Name, skill.FileName)); !ok {
		return
	}
	folders := append(p.agentFolders(), p.Manifest.Dir)
	p.ui().Warn(diag.New(diag.Failed, `"vendor" is false, but git still tracks the installed skills`).
		WithHint("in the project's root, run `git rm -rq --cached --ignore-unmatch %s`, then `git add %[1]s`", diag.Quote(distinct(folders)...)))
}
