package linter

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// An Opener opens the folder root as a project, for the length of use.
type Opener func(root string, use func(Project) error) error

// A Failure is a project that could not be checked.
type Failure struct {
	Root string
	Err  error
}

// RunAll checks the skills in the folder top, and in every project below it.
// Each skill is checked under the settings of the nearest project around it, or
// under the defaults. A project that fails does not stop the others. Finding no
// skill is no error here; see [ErrNoSkills].
func RunAll(ctx context.Context, top string, open Opener, opts Options) (skills []Skill, failures []Failure, err error) {
	var x *index
	var roots []string
	if top = paths.Real(top); opts.Staged {
		if x, err = readIndex(ctx, opts.Dir); err == nil {
			roots = project.Among(top, x.folders())
		}
	} else {
		roots, err = project.Discover(ctx, top)
	}
	if err != nil {
		return nil, nil, err
	}
	// If top has another program's skills.json, it cannot be opened.
	if _, err := os.Lstat(filepath.Join(top, manifest.FileName)); !slices.Contains(roots, top) && (err != nil || len(roots) == 0) {
		roots = slices.Insert(roots, 0, top)
	}

	for len(roots) > 0 {
		root := roots[0]
		roots = roots[1:]
		own, isAsked := opts.within(root, top, roots)
		if root != top && (!isAsked || opts.Staged && !x.changes(root)) {
			continue
		}
		err := open(root, func(p Project) error {
			r := newRun(p, own)
			roots = slices.DeleteFunc(roots, func(inner string) bool { return r.ignores(inner) && !opts.names(inner) })
			if r.index, r.otherProjects = x, map[string]bool{}; !isAsked {
				return nil
			}
			for _, inner := range roots {
				r.otherProjects[inner] = true
			}
			found, err := r.all(ctx)
			for i := range found {
				found[i].Project = r.display(root)
			}
			skills = append(skills, found...)
			return err
		})
		if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		} else if err != nil {
			failures = append(failures, Failure{root, err})
		}
	}
	return skills, failures, nil
}

// within returns the options for the project at root, and whether any of the
// paths concerns it. A path in one of the later projects is left to that one,
// and a path outside every project to top.
func (o Options) within(root, top string, later []string) (Options, bool) {
	if len(o.Paths) == 0 {
		return o, true
	}
	typed := o.Paths
	o.Paths = nil
	for _, p := range typed {
		switch file := paths.Real(p); {
		case slices.ContainsFunc(later, func(other string) bool { return paths.Contains(other, file) }):
		case root == top || paths.Contains(root, file):
			o.Paths = append(o.Paths, p)
		case paths.Contains(file, root):
			o.Paths = append(o.Paths, root)
		}
	}
	return o, len(o.Paths) > 0
}

// names reports whether one of the paths lies in dir.
func (o Options) names(dir string) bool {
	return slices.ContainsFunc(o.Paths, func(p string) bool { return paths.Contains(dir, paths.Real(p)) })
}

// inOtherProject reports whether dir belongs to a project that gets a run of its own.
func (r *run) inOtherProject(dir string) bool {
	for ; len(r.otherProjects) > 0 && dir != r.Root && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if r.otherProjects[dir] {
			return true
		}
	}
	return false
}

// ErrNoSkills returns the error for a run in top that found nothing to check.
func ErrNoSkills(top string, opts Options) error {
	return diag.New(diag.SkillNotFound, "no skills in %s", cmp.Or(strings.Join(opts.Paths, ", "), paths.Real(top))).
		WithHint("a skill is a folder with a SKILL.md; start one with `skillpm new NAME`")
}

// changes reports whether the next commit changes anything in dir.
func (x *index) changes(dir string) bool {
	rel, _ := paths.Below(x.top, dir)
	return slices.ContainsFunc(x.changed, func(file string) bool { return paths.Within(rel, file) })
}

// folders lists the folders that hold a skill of the index, or a changed file.
func (x *index) folders() []string {
	files := slices.Clone(x.changed)
	for _, e := range x.entries {
		if isDocument(e.path) {
			files = append(files, e.path)
		}
	}
	around := map[string]bool{}
	for _, p := range files {
		for p != "." {
			p = path.Dir(p)
			around[x.abs(p)] = true
		}
	}
	return slices.Collect(maps.Keys(around))
}
