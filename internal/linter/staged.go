package linter

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/skill"
)

// readStaged returns the skills in git's index that the next commit touches,
// and the others with only their SKILL.md.
func (r *run) readStaged(ctx context.Context) (touched, untouched []*folder, err error) {
	top, ok := WorkTree(r.Dir)
	if !ok {
		return nil, nil, fail.New(fail.Failed, "--staged needs a git repository, and %s is not in one", r.Dir)
	}
	x := &index{top: top}
	changed, err := x.git(ctx, nil, "diff", "--cached", "--name-only", "--no-renames", "--no-relative", "-z")
	if err != nil || len(changed) == 0 {
		return nil, nil, err
	}
	if err := x.list(ctx); err != nil {
		return nil, nil, err
	}
	dirs := r.stagedSkills(ctx, x)
	isTouched := map[string]bool{}
	for _, file := range splitNUL(changed) {
		for p := file; p != "."; {
			p = path.Dir(p)
			if dirs[p] && r.inScope(x.abs(p), x.abs(file)) {
				isTouched[p] = true
			}
		}
	}
	if len(isTouched) == 0 {
		return nil, nil, nil
	}

	wanted := map[string][]indexEntry{}
	for dir := range dirs {
		if isTouched[dir] {
			wanted[dir] = x.filesOf(ctx, dir)
		} else if doc, ok := x.find(path.Join(dir, skill.FileName)); ok && !doc.isLink() {
			doc.path = skill.FileName
			wanted[dir] = []indexEntry{doc}
		}
	}
	if err := x.load(ctx, slices.Concat(slices.Collect(maps.Values(wanted))...)); err != nil {
		return nil, nil, err
	}
	for _, dir := range slices.Sorted(maps.Keys(wanted)) {
		f := &folder{dir: x.abs(dir)}
		for _, e := range wanted[dir] {
			f.files = append(f.files, x.file(ctx, e))
		}
		f.files.Sort()
		if isTouched[dir] {
			touched = append(touched, f)
		} else {
			untouched = append(untouched, f)
		}
	}
	return touched, untouched, nil
}

// stagedSkills returns the project's skills in the index, as slash paths from its top.
func (r *run) stagedSkills(ctx context.Context, x *index) map[string]bool {
	byAbs := map[string]string{}
	for _, e := range x.entries {
		name := path.Base(e.path)
		if !strings.EqualFold(name, skill.FileName) || skill.IsDropping(e.path) {
			continue
		}
		dir := x.abs(path.Dir(e.path))
		read := func() ([]byte, error) { return x.blob(ctx, e.id) }
		if (!r.HasManifest || paths.Contains(r.Root, dir)) && !r.ignores(dir) && r.marksSkill(dir, name, !e.isLink(), read) {
			byAbs[dir] = path.Dir(e.path)
		}
	}
	dirs := map[string]bool{}
	for abs, dir := range byAbs {
		if !r.isFixture(abs, func(outer string) bool { return byAbs[outer] != "" }) {
			dirs[dir] = true
		}
	}
	return dirs
}

// inScope reports whether a changed file of the skill in dir is among the paths asked for.
func (r *run) inScope(dir, file string) bool {
	return len(r.Paths) == 0 || slices.ContainsFunc(r.Paths, func(p string) bool {
		p = filepath.Join(paths.Real(filepath.Dir(p)), filepath.Base(p))
		return paths.Contains(p, file) || paths.Contains(dir, paths.Real(p))
	})
}
