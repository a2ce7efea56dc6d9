package project

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A privacy knows the own skills that git ignores. Nothing of one may go into
// a file that is committed: it would leak, and a clone could not make that file.
type privacy struct {
	skills    []string
	unindexed []string    // all of skills, unless git ignores the index files too
	withheld  set[string] // the links and copies that git would not ignore
}

func (p *Project) privacyOf(ctx context.Context, own []string) privacy {
	if len(own) == 0 || p.opts.Global {
		return privacy{}
	}
	documents, dir := map[string]string{}, p.asGitSees(p.Manifest.Dir)
	for _, name := range own {
		documents[name] = path.Join(dir, name)
		if _, err := os.Readlink(filepath.Join(p.SkillsDir(), name)); err != nil {
			documents[name] += "/" + skill.FileName
		}
	}
	v := privacy{skills: p.ignoredOf(ctx, documents), withheld: set[string]{}}
	if len(v.skills) == 0 {
		return v
	}

	outputs := map[string]string{}
	indexFiles := slices.Clone(p.Manifest.Index.Into)
	if p.Manifest.Vendor {
		indexFiles = append(indexFiles, path.Join(p.Manifest.Dir, install.IndexFile))
	}
	for _, file := range indexFiles {
		outputs[file] = p.asGitSees(file)
	}
	for _, t := range p.targets() {
		folder := p.asGitSees(t.Folder)
		for _, name := range v.skills {
			slot := path.Join(t.Folder, name)
			v.withheld[slot], outputs[slot] = struct{}{}, path.Join(folder, name)
			if t.Copy {
				outputs[slot] += "/" // a pattern for folders matches it
			}
		}
	}
	ignored := p.ignoredOf(ctx, outputs)
	for _, name := range ignored {
		delete(v.withheld, name)
	}
	if slices.ContainsFunc(indexFiles, func(file string) bool { return !slices.Contains(ignored, file) }) {
		v.unindexed = v.skills
	}
	return v
}

// asGitSees resolves name, since git answers nothing of a path behind a symlink.
func (p *Project) asGitSees(name string) string {
	if resolved, ok := paths.Below(p.Root, paths.Real(filepath.Join(p.Root, name))); ok {
		return resolved
	}
	return name
}

// ignoredOf returns, in order, the keys of the files that git ignores.
func (p *Project) ignoredOf(ctx context.Context, files map[string]string) []string {
	ignored, _, _ := git.Ignored(ctx, p.Root, slices.Collect(maps.Values(files)))
	isIgnored := toSet(ignored).has
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(key string) bool { return !isIgnored(files[key]) })
}

func (v privacy) isWithheld(folder, name string) bool { return v.withheld.has(path.Join(folder, name)) }

// warnOfWithheld names the private skills that get no link or copy at all.
func (p *Project) warnOfWithheld(v privacy) {
	folders := p.agentFolders()
	for _, name := range v.skills {
		if len(folders) > 0 && !slices.ContainsFunc(folders, func(folder string) bool { return !v.isWithheld(folder, name) }) {
			p.ui().Warn(diag.New(diag.Failed, "git ignores your skill %s, so skillpm puts it in no folder or index that is committed", name).
				WithHint("to have it linked, ignore %s too", path.Join(p.asGitSees(folders[len(folders)-1]), name)))
		}
	}
}
