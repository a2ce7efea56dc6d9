package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/linter"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// lintArgs checks the paths and installed skills among the arguments, and then the sources.
func (s *session) lintArgs(c *cli.Context, opts linter.Options, format lintFormat) (skills []linter.Skill, failures []linter.Failure, err error) {
	var sources []string
	for _, typed := range c.Args().Slice() {
		if !opts.Staged && s.isSourceToLint(typed) {
			sources = append(sources, typed)
		} else {
			opts.Paths = append(opts.Paths, s.pathToLint(c, typed))
		}
	}
	if len(sources) > 0 && (opts.Fix || format != lintText && format != lintJSON) {
		return nil, nil, usagef(c, "%s is not a path here, and a source can be checked only as text or JSON, without --fix", sources[0])
	}
	if len(sources) == 0 || len(opts.Paths) > 0 {
		skills, failures, err = s.runLinter(c, opts)
	}
	if err != nil || len(sources) == 0 {
		return skills, failures, err
	}
	err = s.withWorkspace(c, ops.Peek, func(w *ops.Workspace) error {
		remote, err := ops.LintRemote(c.Context, w, sources, opts.Spec)
		skills = append(skills, remote...)
		return err
	})
	return skills, failures, err
}

// isSourceToLint tells a source from a path. A mistyped path must stay a path,
// so owner/repo is a source only if there is no folder named owner.
func (s *session) isSourceToLint(typed string) bool {
	location := manifest.Location(typed)
	if file := s.path(typed); isThere(file) {
		// An archive inside a skill is one of that skill's files.
		for dir := file; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if isThere(filepath.Join(dir, skill.FileName)) {
				return false
			}
		}
		return location.HasFileName() && ops.IsSource(s.dir, typed)
	}
	hasSelector := strings.ContainsAny(typed, "@#") || strings.Contains(typed, "//")
	first, _, _ := strings.Cut(filepath.ToSlash(typed), "/")
	return ops.IsSource(s.dir, typed) && (hasSelector || !location.IsLocal() && !isThere(s.path(first)))
}

// pathToLint returns the path that was typed or, if there is none, the folder of
// the installed skill of that name.
func (s *session) pathToLint(c *cli.Context, typed string) string {
	path := s.path(typed)
	if isThere(path) || skill.CheckFolderName(typed) != nil {
		return path
	}
	// The linter meets any error again.
	_ = s.withWorkspace(c, ops.Peek, func(w *ops.Workspace) error {
		if installed := filepath.Join(w.SkillsDir(), typed); isThere(installed) {
			path = installed
		}
		return nil
	})
	return path
}

func isThere(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
