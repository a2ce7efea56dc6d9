package project

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// explainSource gives err, the failure to open typed[i], a better hint if that
// is a usual way to mistype a source.
func (p *Project) explainSource(typed []string, i int, err error) error {
	failure, ok := errors.AsType[*diag.Error](err)
	if !ok || !slices.Contains([]diag.Code{diag.InvalidSource, diag.RepoNotFound, diag.AccessDenied, diag.Unreachable, diag.RefNotFound}, failure.Code) {
		return err
	}
	text := typed[i]
	src, _ := manifest.ParseSource(text)
	info, statErr := os.Stat(filepath.Join(p.opts.Dir, text))
	isFolder := statErr == nil && info.IsDir() && text != ""
	inGitHub, onGitHub := strings.CutPrefix(string(src.Location), "https://github.com/")
	parts := strings.SplitN(inGitHub, "/", 3)
	switch {
	case isFolder && strings.ContainsAny(text, "#@") && failure.Code != diag.InvalidSource:
		return failure.WithHint(`"#" starts a ref and "@" a range, so a folder with one in its path cannot be a source; rename it`)
	case isFolder && !manifest.Location(text).IsLocal():
		return failure.WithHint("for the folder of that name, write %s", diag.Quote("./"+text))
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

// explainName does the same for a name that offer has no skill of.
func explainName(ctx context.Context, offer *pin.Offer, name string, err error) error {
	failure, ok := errors.AsType[*diag.Error](err)
	switch {
	case !ok || failure.Code != diag.SkillNotFound:
		return err
	case name == "*":
		return failure.WithHint("to take every skill, pass --all")
	case strings.Contains(name, ","):
		return failure.WithHint("pass -s once for each skill")
	case name == offer.Source.Skill && offer.HasRef(ctx, name):
		return failure.WithHint(`a branch or tag follows "#", as in %s`, diag.Quote(string(offer.Source.Location)+"#"+name))
	}
	return err
}
