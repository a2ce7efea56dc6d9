package project

import (
	"context"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A privacy knows the own skills that git ignores. Nothing of one may go into
// a file that is committed: it would leak, and a clone could not make that file.
type privacy struct {
	skills  set[string]
	ignored set[string] // of the names that privateSkills asked about
}

func (p *Project) privateSkills(ctx context.Context, own []string) privacy {
	if len(own) == 0 || p.opts.Global {
		return privacy{}
	}
	document := func(name string) string { return path.Join(p.Manifest.Dir, name, skill.FileName) }
	// Even where skills are not vendored, the listing beside them is committed.
	listing := path.Join(p.Manifest.Dir, ".gitattributes")
	asked := []string{listing}
	for _, name := range own {
		asked = append(asked, document(name))
	}
	ignored, _, _ := git.Ignored(ctx, p.Root, asked)
	isIgnored, v := toSet(ignored).has, privacy{skills: set[string]{}}
	asked = nil
	for _, name := range own {
		if !isIgnored(document(name)) || isIgnored(listing) {
			continue
		}
		v.skills[name] = struct{}{}
		for _, folder := range p.agentFolders() {
			asked = append(asked, path.Join(folder, name))
		}
	}
	if len(v.skills) > 0 {
		ignored, _, _ = git.Ignored(ctx, p.Root, asked)
		v.ignored = toSet(ignored)
	}
	return v
}

// isWithheld reports whether the skill is private, and its link in folder would not be.
func (v privacy) isWithheld(folder, name string) bool {
	return v.skills.has(name) && !v.ignored.has(path.Join(folder, name))
}

// warnOfWithheld names the private skills that no agent will see.
func (p *Project) warnOfWithheld(plan *install.Plan, v privacy, own []string) {
	for _, name := range own {
		folders := p.agentFolders()
		if plan.Survey || len(folders) == 0 || slices.ContainsFunc(folders, func(folder string) bool { return !v.isWithheld(folder, name) }) {
			continue
		}
		p.ui().Warn(fail.New(fail.Failed, "git ignores your skill %s, so it stays out of the index and the agents' folders, which are committed", name).
			WithHint("to have it linked, ignore %s too", path.Join(folders[len(folders)-1], name)))
	}
}
