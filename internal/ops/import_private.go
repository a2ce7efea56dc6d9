package ops

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/importer"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/source/dirsource"
	"github.com/skillpm/skillpm/internal/standin"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// What git ignores before an import, it must ignore afterwards. The new rules go
// to .git/info/exclude, because a committed .gitignore would give away the names.

// gitPaths holds paths that are relative to the top of a repository, by that top.
type gitPaths map[string][]string

// add adds names that are relative to the real folder dir, unless that is in no repository.
func (g gitPaths) add(dir string, names ...string) {
	if top, ok := worktree.Open(dir).Top(); ok {
		rel, _ := paths.Below(top, dir)
		for _, name := range names {
			g[top] = append(g[top], path.Join(rel, name))
		}
	}
}

// ignored returns the absolute paths of those that git ignores.
func (g gitPaths) ignored(ctx context.Context) (map[string]bool, error) {
	all := map[string]bool{}
	for top, names := range g {
		ignored, err := worktree.Open(top).Ignored(ctx, names)
		if err != nil {
			return nil, err
		}
		for name := range ignored {
			all[filepath.Join(top, name)] = true
		}
	}
	return all, nil
}

// newPath returns where a file of the arrival will be, relative to the skills
// folder and as an absolute path.
func (im *importation) newPath(a *arrival, name string) (rel, abs string) {
	return path.Join(a.name, name), filepath.Join(im.realSkillsDir, a.name, name)
}

// mayAsk reports whether git can be asked about the arrival's new place, which it cannot beyond a symlink.
func (im *importation) mayAsk(a *arrival) bool {
	_, notLink := os.Readlink(filepath.Join(im.realSkillsDir, a.name))
	return notLink != nil && skill.CheckFolderName(a.name) == nil
}

func (im *importation) readIgnored(ctx context.Context) (err error) {
	asked := gitPaths{}
	for _, a := range im.arrivals {
		for _, c := range a.copies {
			names := slices.DeleteFunc(c.Paths(), func(name string) bool { return path.Base(name) == ".git" })
			for i, name := range names {
				names[i] = path.Join(c.Name, name)
			}
			asked.add(filepath.Dir(c.Dir), names...)
		}
		if rel, _ := im.newPath(a, skill.FileName); im.mayAsk(a) {
			asked.add(im.realSkillsDir, rel)
		}
	}
	im.ignored, err = asked.ignored(ctx)
	return err
}

func (im *importation) ignoresCopy(c *importer.Copy) bool {
	return im.ignored[filepath.Join(c.Dir, skill.FileName)]
}

// isIgnored reports whether the arrival has copies, and git ignores them all.
func (im *importation) isIgnored(a *arrival) bool {
	return len(a.copies) > 0 && !slices.ContainsFunc(a.copies, func(c *importer.Copy) bool { return !im.ignoresCopy(c) })
}

// checkPrivacy decides whether an own skill is private. It refuses to make one
// private that git shares, because the team and the agents would lose it.
func (im *importation) checkPrivacy(a *arrival) error {
	_, abs := im.newPath(a, skill.FileName)
	if a.isPrivate = im.isIgnored(a) && (a.from != nil || im.ignored[abs]); im.ignored[abs] && !a.isPrivate && len(a.copies) > 0 && !im.Personal {
		return diag.New(diag.IgnoredFiles, "git would ignore it in %s, but does not where it is now", im.Manifest.Dir).
			WithHint("stop ignoring %s, or ignore the skill's present folder too", path.Join(im.Manifest.Dir, a.name))
	}
	return nil
}

// checkHideable refuses to move files out of the reach of a .gitignore while
// there is no repository, and so no .git/info/exclude to take its place.
func (im *importation) checkHideable(a *arrival) error {
	if _, inRepository := worktree.Open(im.Root).Top(); inRepository || im.Personal || a.from == nil {
		return nil
	}
	dir, _ := paths.Below(im.Root, a.from.Dir)
	var rules worktree.IgnoreRules
	above := "."
	for part := range strings.SplitSeq(dir, "/") {
		file := path.Join(above, ".gitignore")
		text, _ := os.ReadFile(filepath.Join(im.Root, file)) // git too passes over one that it cannot read
		rules.Add(file, text)
		above = path.Join(above, part)
	}
	for _, name := range a.ownPaths() {
		isDir := slices.Contains(a.from.Opaque, name)
		if old := path.Join(dir, name); rules.Match(old, isDir) && !rules.Match(path.Join(im.Manifest.Dir, a.name, name), isDir) {
			return diag.New(diag.IgnoredFiles, "a .gitignore covers %s, but would not cover it in %s", im.FS.Show(old), im.Manifest.Dir).
				WithHint("run `git init` and import again, and it stays ignored")
		}
	}
	return nil
}

// ownPaths lists the files that come from the arrival's folder, and not from a source.
func (a *arrival) ownPaths() []string {
	if a.match == nil {
		return a.from.Paths()
	}
	return slices.Clone(a.paths)
}

// sharedFiles returns the files of an own skill that its copies in agents' folders get.
func (im *importation) sharedFiles(ctx context.Context, a *arrival) skill.Files {
	if len(a.from.Links) > 0 && a.match == nil {
		if got := new(dirsource.Reader).Read(ctx, filepath.Dir(a.from.Dir), a.from.Name, nil); got.Err == nil {
			return got.Files
		}
	}
	return a.from.Files.Filter(func(f skill.File) bool { return a.isPrivate || !im.ignored[filepath.Join(a.from.Dir, f.Path)] })
}

// hide makes git ignore the private skills among ready, with their links for
// agents, and the ignored files that the other skills bring along.
func (im *importation) hide(ctx context.Context, ready []*arrival, agents []manifest.Agent) error {
	rules, asked := gitPaths{}, gitPaths{}
	owners := map[string]string{} // the skill of each absolute path that git must ignore
	for _, a := range ready {
		var names []string
		if a.isPrivate {
			names = []string{skill.FileName}
			rules.add(im.realSkillsDir, a.name)
			for _, folder := range im.agentFolders(agents) {
				rules.add(paths.Real(filepath.Join(im.Root, folder)), a.name)
			}
		} else if a.from != nil {
			names = slices.DeleteFunc(a.ownPaths(), func(name string) bool { return !im.ignored[filepath.Join(a.from.Dir, name)] })
		}
		for _, name := range names {
			rel, abs := im.newPath(a, name)
			if !a.isPrivate {
				rules.add(im.realSkillsDir, rel)
			}
			if im.mayAsk(a) {
				asked.add(im.realSkillsDir, rel)
				owners[abs] = a.name
			}
		}
	}
	for top, names := range rules {
		if err := standin.Exclude(top, names); err != nil {
			return err
		}
	}
	// A rule in a .gitignore outranks those.
	ignored, err := asked.ignored(ctx)
	for top, names := range asked {
		for _, name := range names {
			if abs := filepath.Join(top, name); err == nil && !ignored[abs] {
				err = diag.About(owners[abs], diag.New(diag.IgnoredFiles, "git ignores it now, but a rule with ! in a .gitignore would commit %s", name).
					WithHint("ignore that path after that rule, then import again"))
			}
		}
	}
	return err
}
