package linter

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// An Opener opens the project at root for the length of use.
type Opener func(root string, use func(Project) error) error

// RunRecursive checks the staged skills of every project at or below opts.Dir.
// Each skill is checked under the settings of the nearest project around it,
// and a skill outside every project is not checked.
func RunRecursive(ctx context.Context, open Opener, opts Options) ([]Skill, error) {
	x, err := readIndex(ctx, opts.Dir)
	if err != nil {
		return nil, err
	}
	skills := []Skill{}
	for roots := x.projects(paths.Real(opts.Dir)); len(roots) > 0; {
		root := roots[0]
		roots = roots[1:]
		if !slices.ContainsFunc(x.changed, func(file string) bool { return paths.Contains(root, x.abs(file)) }) {
			continue
		}
		err := open(root, func(project Project) error {
			r := newRun(project, opts)
			// A manifest in an ignored folder, or in one of the skills, is only a file.
			roots = slices.DeleteFunc(roots, func(inner string) bool { return r.ignores(inner) || paths.Contains(r.SkillsDir, inner) })
			r.index = x
			r.otherProjects = roots
			found, err := r.all(ctx)
			skills = append(skills, found...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return skills, nil
}

// projects returns the folders at or below within that have a manifest in the
// working tree and a skill in the index. An outer one comes before those in it.
func (x *index) projects(within string) []string {
	documents := slices.DeleteFunc(slices.Clone(x.changed), func(file string) bool { return !isDocument(file) })
	for _, e := range x.entries {
		if isDocument(e.path) {
			documents = append(documents, e.path)
		}
	}
	around := map[string]bool{}
	for _, p := range documents {
		for p != "." {
			p = path.Dir(p)
			around[x.abs(p)] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(around)), func(dir string) bool {
		_, err := os.Lstat(filepath.Join(dir, manifest.FileName))
		return !paths.Contains(within, dir) || os.IsNotExist(err)
	})
}
