package linter

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/lockfile"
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
	top = paths.Real(top)
	if opts.Staged {
		if x, err = readIndex(ctx, opts.Dir); err == nil {
			roots = project.Among(top, x.folders())
		}
	} else {
		roots, err = discover(ctx, top, opts.Paths)
	}
	if err != nil {
		return nil, nil, err
	}
	if !slices.Contains(roots, top) {
		roots = slices.Insert(roots, 0, top)
		if _, err := os.Lstat(filepath.Join(top, manifest.FileName)); err == nil && project.Among(top, []string{top}) == nil {
			open = withDefaultsAt(top, open)
		}
	}

	projects := map[string]bool{}
	for _, root := range roots {
		projects[root] = true
	}
	for _, root := range roots {
		own, isAsked := opts.within(root, top, projects)
		if !projects[root] || root != top && (!isAsked || opts.Staged && !x.changes(root)) {
			continue
		}
		err := open(root, func(p Project) error {
			r := newRun(p, own)
			maps.DeleteFunc(projects, func(inner string, _ bool) bool { return r.ignores(inner) && !opts.names(inner) })
			r.index, r.otherProjects = x, projects
			if !isAsked {
				return nil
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

// withDefaultsAt returns an Opener that does not read the skills.json in dir,
// which is another program's.
func withDefaultsAt(dir string, open Opener) Opener {
	return func(root string, use func(Project) error) error {
		if root != dir {
			return open(root, use)
		}
		return use(unconfigured(dir))
	}
}

// unconfigured returns the folder dir as a project with no manifest and no lock.
func unconfigured(dir string) Project {
	m := manifest.New()
	config := func(string) lint.Config { return lint.Config{} }
	return Project{Root: dir, SkillsDir: filepath.Join(dir, m.Dir), Manifest: m, Lock: lockfile.New(), Config: config}
}

// discover returns the projects in top that the paths concern, and then those in
// any path outside top.
func discover(ctx context.Context, top string, typed []string) ([]string, error) {
	var starts []string
	for _, p := range typed {
		starts = append(starts, paths.Real(p))
	}
	roots, err := project.Discover(ctx, top, starts...)
	for _, start := range slices.Sorted(slices.Values(starts)) {
		if err == nil && !paths.Contains(top, start) && !hasDocument(start) {
			var more []string
			more, err = project.Discover(ctx, start)
			roots = append(roots, slices.DeleteFunc(more, func(root string) bool { return root == top || slices.Contains(roots, root) })...)
		}
	}
	return roots, err
}

// within returns the options for the project at root, and whether any of the
// paths concerns it. A path outside every project is left to top.
func (o Options) within(root, top string, projects map[string]bool) (Options, bool) {
	if len(o.Paths) == 0 {
		return o, true
	}
	typed := o.Paths
	o.Paths = nil
	for _, p := range typed {
		if file := paths.Real(p); cmp.Or(nearest(projects, file), top) == root {
			o.Paths = append(o.Paths, p)
		} else if paths.Contains(file, root) {
			o.Paths = append(o.Paths, root)
		}
	}
	return o, len(o.Paths) > 0
}

// nearest returns the innermost of projects that is or holds file, or "".
func nearest(projects map[string]bool, file string) string {
	for ; !projects[file]; file = filepath.Dir(file) {
		if file == filepath.Dir(file) {
			return ""
		}
	}
	return file
}

// names reports whether one of the paths lies in dir.
func (o Options) names(dir string) bool {
	return slices.ContainsFunc(o.Paths, func(p string) bool { return paths.Contains(dir, paths.Real(p)) })
}

// inOtherProject reports whether dir is left to another project's run. If paths are
// given, a project outside this one may get no run, so a link to its skill is followed.
func (r *run) inOtherProject(dir string) bool {
	if len(r.otherProjects) < 2 {
		return false
	}
	owner := cmp.Or(nearest(r.otherProjects, dir), r.Root)
	return owner != r.Root && (len(r.Paths) == 0 || paths.Contains(r.Root, owner))
}

// ErrNoSkills returns the error for a run in top that found nothing to check.
func ErrNoSkills(top string, opts Options) error {
	return diag.New(diag.SkillNotFound, "no skills in %s", cmp.Or(strings.Join(opts.Paths, ", "), paths.Real(top))).
		WithHint("a skill is a folder with a SKILL.md; start one with `skillpm new NAME`")
}
