package ops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// advise says what the user may want to do after adding skills.
func (a *addition) advise(ctx context.Context) {
	for _, b := range a.browsers {
		a.adviseOnReleases(b)
		// An error here would only cost the advice.
		if linked, _ := a.linked(ctx, b, a.req.next); len(linked) > 0 {
			a.ui.Notef("These skills point at others that are not installed: %s.", strings.Join(namesOf(linked), ", "))
			if b.Spec.Plugin.Name != "" {
				a.ui.Hintf("to add them, run the same command with --with-linked")
				continue
			}
			a.ui.Hintf("add them with `%s`, or run the same command with --with-linked", a.addCommand(b, b.Spec, linked))
		}
	}
}

func (a *addition) adviseOnReleases(b *resolve.Browser) {
	byRange := map[string][]resolve.Choice{}
	for _, e := range a.entries[b] {
		if a.req.edits[e.Name] == nil {
			continue // it was skipped
		}
		if e.Warning != nil {
			a.ui.Warn(e.Warning)
		}
		if e.SuggestedRange != "" {
			byRange[e.SuggestedRange] = append(byRange[e.SuggestedRange], e.Choice)
		}
	}
	for _, versions := range slices.Sorted(maps.Keys(byRange)) {
		spec, choices := b.Spec, byRange[versions]
		spec.Version = versions
		a.ui.Notef("Following the default branch, which differs from the highest release, for %s.", diag.Abridge(namesOf(choices), 5))
		a.ui.Hintf("to follow releases instead, use the range %s, as in `%s`", versions, a.addCommand(b, spec, choices[:1]))
	}
}

func namesOf(choices []resolve.Choice) []string {
	var names []string
	for _, c := range choices {
		names = append(names, c.Name)
	}
	return names
}

// addCommand returns the command that adds choices from spec.
func (a *addition) addCommand(b *resolve.Browser, spec manifest.Source, choices []resolve.Choice) string {
	words := []string{"skillpm", "add"}
	if !b.Versioned() {
		for _, c := range choices {
			words = append(words, string(a.asTyped(spec.Location.Join(c.Skill.Path))))
		}
		return diag.Quote(words...)
	}
	if spec.Skill, spec.Path = "", ""; spec.Location.IsLocal() {
		spec.Location = a.asTyped(spec.Location)
	}
	words = append(words, spec.String())
	for _, c := range choices {
		if words = append(words, "-s", c.Skill.Label()); c.Name != c.Skill.Label() {
			words = append(words, "--as", c.Name)
		}
	}
	return diag.Quote(words...)
}

// asTyped returns a local location relative to where the user is.
func (w *Workspace) asTyped(location manifest.Location) manifest.Location {
	rel, err := filepath.Rel(w.dir, location.Abs(w.Root))
	if err != nil {
		return manifest.Location(location.Abs(w.Root))
	}
	return manifest.Location(".").Join(rel)
}

// warnOfNearMisses gives one warning for each reason.
func (w *Workspace) warnOfNearMisses(listing source.Listing) {
	byReason := map[string][]string{}
	for _, m := range listing.NearMisses {
		if !m.Unlikely {
			byReason[m.Reason] = append(byReason[m.Reason], m.Path)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		if files := byReason[reason]; len(files) == 1 {
			w.ui.Warn(fmt.Errorf("%s %s", files[0], reason))
		} else {
			w.ui.Warn(fmt.Errorf("each of %s %s", diag.Abridge(files, 3), reason))
		}
	}
}

// warnOfBroken names the manifests that cannot be read, and the skills that some
// agent, or every agent, cannot load.
func (w *Workspace) warnOfBroken(listing source.Listing) {
	for _, problem := range listing.Catalog.Problems {
		w.ui.Warn(problem)
	}
	for _, s := range listing.Skills {
		file := path.Join(s.Path, skill.FileName)
		if s.Err != nil {
			w.ui.Warn(diag.New(diag.InvalidSkill, "%s cannot be installed: %v", file, s.Err))
		}
		for _, r := range s.Doc.Recovered {
			w.ui.Warn(diag.New(diag.Lint, "%s:%d: the value of %s is not valid YAML, and is read as text; some agents drop the skill", file, r.Line, r.Key))
		}
	}
}

// hintForSource improves the hint of err, the failure to open typed[i], if that
// is a common way to mistype a source.
func (w *Workspace) hintForSource(typed []string, i int, err error) error {
	failure, ok := errors.AsType[*diag.Error](err)
	if !ok || !slices.Contains([]diag.Code{diag.InvalidSource, diag.RepoNotFound, diag.AccessDenied, diag.Unreachable, diag.RefNotFound}, failure.Code) {
		return err
	}
	text := typed[i]
	src, _ := manifest.ParseSource(text)
	info, statErr := os.Stat(filepath.Join(w.dir, text))
	isFolder := statErr == nil && info.IsDir() && text != ""
	inGitHub, onGitHub := strings.CutPrefix(string(src.Location), "https://github.com/")
	parts := strings.SplitN(inGitHub, "/", 3)
	switch {
	case isFolder && strings.ContainsAny(text, "#@") && failure.Code != diag.InvalidSource:
		return failure.WithHint(`"#" starts a ref and "@" a range, so a folder with one in its path cannot be a source; rename it`)
	case isFolder && !manifest.Location(text).IsLocal():
		return failure.WithHint("for the folder of that name, write %s", diag.Quote("./"+text))
	case failure.Code == diag.InvalidSource && i == 0 && skill.CheckName(text) == nil:
		return failure.WithHint("to find a skill of that name, run `skillpm search %s`", text)
	case failure.Code == diag.InvalidSource && i > 0 && skill.CheckName(text) == nil:
		return failure.WithHint("to take the skill of that name, write -s %s", text)
	case onGitHub && len(parts) == 3:
		repo := parts[0] + "/" + parts[1]
		if tag, ok := strings.CutPrefix(parts[2], "releases/tag/"); ok {
			return failure.WithHint("for that release, write %s", diag.Quote(repo+"#"+tag))
		}
		return failure.WithHint("a repository on GitHub is owner/repo; for a folder in it, write %s", diag.Quote(repo+"/"+parts[2]))
	case failure.Code == diag.RefNotFound && strings.HasPrefix(text, "http") && strings.HasPrefix(src.Ref, "readme"):
		return failure.WithHint("#%s is a place on the web page, so leave it out", src.Ref)
	}
	return err
}

// hintForName does the same for a name that no skill of the source has.
func hintForName(ctx context.Context, b *resolve.Browser, name string, err error) error {
	failure, ok := errors.AsType[*diag.Error](err)
	switch {
	case !ok || failure.Code != diag.SkillNotFound:
		return err
	case strings.Contains(name, ","):
		return failure.WithHint("pass -s once for each skill")
	case b.Plugin == nil && b.HasPlugin(ctx, name):
		return failure.WithHint("for the plugin of that name, pass %s", diag.Quote("--plugin", name))
	case name == b.Spec.Skill && b.HasRef(ctx, name):
		return failure.WithHint(`a branch or tag follows "#", as in %s`, diag.Quote(string(b.Spec.Location)+"#"+name))
	}
	return err
}
