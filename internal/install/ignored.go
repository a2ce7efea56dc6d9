package install

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/skill"
)

// findIgnored notes the added files that a skill's own .gitignore covers, such
// as a .env. The skill expects them, so they are accepted unless git tracks them.
func (t *Tree) findIgnored(ctx context.Context, folders []*folder) error {
	for _, f := range folders {
		if f.want == nil || !f.hasUnexplained() {
			continue
		}
		rules, err := ignoreRules(f.shippedIgnoreFiles())
		if err != nil {
			return err
		}
		f.ignored = map[string]tracking{}
		for _, c := range f.changes {
			if c.Kind != Added || !rules.Match(c.Path, false) {
				continue
			}
			if f.ignored[c.Path] = untracked; t.Personal && f.dir != t.skills {
				continue // the folder is outside the project
			}
			index, err := t.trackedIn(ctx, f.dir)
			if err != nil {
				return err
			}
			if index.Has(t.root.Name(f.path().Join(c.Path))) {
				f.ignored[c.Path] = tracked
			}
		}
	}
	return nil
}

// findExposed marks the ignored files that the wanted version would no longer
// ignore. In a vendored project the next commit would take them.
func (t *Tree) findExposed(f *folder) error {
	if len(f.ignored) == 0 || f.want.files == nil || !t.vendors(f.skill) || t.Personal {
		return nil
	}
	rules, err := ignoreRules(f.want.files)
	for i, c := range f.changes {
		if c.Kind == Added && f.ignored[c.Path] == untracked && !rules.Match(c.Path, false) && !f.Keep.Match(c.Path) && !skill.IsToolArtifact(c.Path) {
			f.changes[i].Kind = Exposed
		}
	}
	return err
}

// shippedIgnoreFiles returns the .gitignore files on disk that the skill ships, unless they are edited.
func (f *folder) shippedIgnoreFiles() skill.Files {
	return f.diskFiles(slices.DeleteFunc(f.found.Names(), func(name string) bool {
		isShipped := f.disk[name].isIn(f.want, name) || f.base != nil && f.disk[name].isIn(f.base, name)
		return path.Base(name) != ".gitignore" || !isShipped
	}))
}

// ignoreRules reads the .gitignore files among files.
func ignoreRules(files skill.Files) (worktree.IgnoreRules, error) {
	files = files.Filter(func(f skill.File) bool { return path.Base(f.Path) == ".gitignore" })
	slices.SortStableFunc(files, func(a, b skill.File) int { return strings.Count(a.Path, "/") - strings.Count(b.Path, "/") })
	var rules worktree.IgnoreRules
	for _, file := range files {
		text, err := file.Bytes()
		if err != nil {
			return nil, err
		}
		rules.Add(file.Path, text)
	}
	return rules, nil
}

// trackedIn lists the files that git tracks in d. It asks git once for each directory.
func (t *Tree) trackedIn(ctx context.Context, d *directory) (worktree.Index, error) {
	if index, ok := t.tracked[d]; ok {
		return index, nil
	}
	index, err := t.git.Tracked(ctx, t.root.Name(d.path))
	if err == nil {
		t.tracked[d] = index
	}
	return index, err
}
