package linter

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/skill"
)

// readStaged returns the skills in git's index. Those that the next commit does
// not change have only their SKILL.md.
func (r *run) readStaged(ctx context.Context) (touched, untouched []*folder, err error) {
	x := r.index
	if len(x.changed) == 0 {
		return nil, nil, nil
	}
	dirs, err := r.stagedSkills(ctx, x)
	if err != nil {
		return nil, nil, err
	}
	for _, dir := range r.orphans(x, dirs) {
		dirs[dir] = true
	}
	isTouched := map[string]bool{}
	for _, file := range x.changed {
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

	var wanted []indexEntry
	for dir := range dirs {
		if isTouched[dir] {
			wanted = append(wanted, x.below(dir)...)
		} else if doc, ok := x.find(path.Join(dir, skill.FileName)); ok {
			wanted = append(wanted, doc)
		}
	}
	if err := x.load(ctx, wanted); err != nil {
		return nil, nil, err
	}
	tree := &indexTree{index: x, ctx: ctx}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		f := &folder{dir: x.abs(dir), within: x.top}
		if isTouched[dir] {
			if err := f.read(tree, dir); err != nil {
				return nil, nil, err
			}
			touched = append(touched, f)
		} else if doc, ok := x.find(path.Join(dir, skill.FileName)); ok && !doc.isLink() {
			doc.path = skill.FileName
			f.files = skill.Files{x.file(ctx, doc)}
			untouched = append(untouched, f)
		}
	}
	return touched, untouched, nil
}

// stagedSkills returns the project's skills in the index, as slash paths from its top.
func (r *run) stagedSkills(ctx context.Context, x *index) (map[string]bool, error) {
	byAbs := map[string]string{}
	for _, e := range x.entries {
		if !isDocument(e.path) {
			continue
		}
		dir := x.abs(path.Dir(e.path))
		if !r.covers(dir) {
			continue
		}
		read := func() ([]byte, error) { return x.blob(ctx, e.id) }
		if marks, err := r.marksSkill(dir, path.Base(e.path), !e.isLink(), read); err != nil {
			return nil, fmt.Errorf("cannot read the staged %s: %w", e.path, err)
		} else if marks {
			byAbs[dir] = path.Dir(e.path)
		}
	}
	dirs := map[string]bool{}
	for abs, dir := range byAbs {
		if !r.isFixture(abs, func(outer string) bool { return byAbs[outer] != "" }) {
			dirs[dir] = true
		}
	}
	return dirs, nil
}

// isDocument reports whether the file at a slash path may mark a skill.
func isDocument(file string) bool {
	return strings.EqualFold(path.Base(file), skill.FileName) && !skill.IsToolArtifact(file)
}

// covers reports whether a staged skill in dir is for this run to check.
func (r *run) covers(dir string) bool {
	return (!r.HasManifest || paths.Contains(r.Root, dir)) && !r.inOtherProject(dir) && !r.ignores(dir)
}

// orphans returns the folders that lose their SKILL.md in the next commit but
// keep files that belong to none of the remaining skills. The root of a project
// or repository is never one, since it has other reasons to hold files.
func (r *run) orphans(x *index, skills map[string]bool) []string {
	inSkill := func(file, stop string) bool {
		for file != stop {
			if file = path.Dir(file); skills[file] {
				return true
			}
		}
		return false
	}
	var dirs []string
	for _, file := range x.changed {
		if _, kept := x.find(file); kept || path.Base(file) != skill.FileName || skill.IsToolArtifact(file) {
			continue
		}
		dir, stop := path.Dir(file), "."
		if dir == "." || x.abs(dir) == r.Root || !r.covers(x.abs(dir)) {
			continue
		}
		if filepath.Dir(x.abs(dir)) == r.SkillsDir {
			stop = dir // agents look for a skill here, whatever lies around it
		}
		if slices.ContainsFunc(x.below(dir), func(e indexEntry) bool { return !inSkill(path.Join(dir, e.path), stop) }) {
			dirs = append(dirs, dir)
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
