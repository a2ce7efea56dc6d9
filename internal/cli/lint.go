package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/linter"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/lint"
)

type lintFormat string

const (
	lintText   lintFormat = "text"
	lintJSON   lintFormat = "json"
	lintGitHub lintFormat = "github"
	lintSARIF  lintFormat = "sarif"
)

var lintFormats = []lintFormat{lintText, lintJSON, lintGitHub, lintSARIF}

func (s *session) lintCommand() *cli.Command {
	return &cli.Command{
		Name:      "lint",
		Usage:     "check skills against the specification and the limits of agents",
		ArgsUsage: "[PATH...]",
		Description: `A path is a skill, any file in one, or a tree to search. With none, the whole
project is checked. Errors exit 1.

   skillpm lint
   skillpm lint skills/deploy --fix
   skillpm lint --staged
   skillpm lint --strict --format github`,
		Flags: []cli.Flag{
			switchFlag("fix", "apply safe fixes to your own skills"),
			switchFlag("staged", "check the skills that the next commit touches, as staged"),
			switchFlag("recursive", "with --staged, check every project below this folder under its own settings"),
			switchFlag("strict", "fail on warnings too"),
			switchFlag("spec", "refuse keys and values that the specification does not define"),
			&cli.StringFlag{Name: "format", Usage: "print as `FORMAT`: text, json, github or sarif"},
			dryRunFlag(),
		},
		Action: s.lint,
	}
}

func (s *session) lint(c *cli.Context) error {
	format, err := formatOf(c, lintFormats)
	if err := cmp.Or(err, exclusive(c, "fix", "staged")); err != nil {
		return err
	}
	opts := linter.Options{
		Dir: s.dir, Staged: c.Bool("staged"), Strict: c.Bool("strict"),
		Spec: c.Bool("spec"), Fix: c.Bool("fix"), DryRun: c.Bool("dry-run"),
	}
	for _, typed := range c.Args().Slice() {
		opts.Paths = append(opts.Paths, s.path(typed))
	}
	skills, err := s.runLinter(c, opts)
	if err != nil {
		return err
	}

	s.out.repairs(skills, opts.DryRun)
	total := tally(skills)
	top, inRepo := worktree.Open(s.dir).Top()
	if !inRepo {
		top = s.dir
	}
	switch format {
	case lintJSON:
		setJSON(s.out, "skills", skills)
	case lintSARIF:
		if err := printJSON(s.out, linter.NewSARIF(skills, top, version())); err != nil {
			return err
		}
	case lintGitHub:
		for _, line := range linter.Annotations(skills, top) {
			s.out.Linef("%s", line)
		}
	case lintText:
		s.out.findings(skills)
	}
	return s.lintVerdict(total, opts, format)
}

func (s *session) runLinter(c *cli.Context, opts linter.Options) (skills []linter.Skill, err error) {
	open := func(dir string, use func(linter.Project) error) error {
		return s.withWorkspaceAt(c, dir, ops.Peek, func(w *ops.Workspace) error {
			project, err := ops.LintProject(c.Context, w)
			if err != nil {
				return err
			}
			return use(project)
		})
	}
	if c.Bool("recursive") {
		if !opts.Staged || s.global {
			return nil, usagef(c, "--recursive needs --staged, and does not go with --global")
		}
		return linter.RunRecursive(c.Context, open, opts)
	}
	err = open(s.dir, func(p linter.Project) (err error) {
		skills, err = linter.Run(c.Context, p, opts)
		return err
	})
	return skills, err
}

type lintTotal struct{ skills, errors, warnings, fixable int }

func tally(skills []linter.Skill) lintTotal {
	t := lintTotal{skills: len(skills)}
	for _, s := range skills {
		for _, f := range s.Findings {
			if f.Severity == lint.Error {
				t.errors++
			} else {
				t.warnings++
			}
			if f.Fixable {
				t.fixable++
			}
		}
	}
	return t
}

func (s *session) lintVerdict(t lintTotal, opts linter.Options, format lintFormat) error {
	summary := count(t.errors, "error") + " and " + count(t.warnings, "warning") + " in " + count(t.skills, "skill")
	hint := ""
	if t.fixable > 0 && !opts.Fix {
		hint = "`skillpm lint --fix` repairs " + count(t.fixable, "finding")
	}
	if t.errors > 0 || opts.Strict && t.warnings > 0 {
		return diag.New(diag.CheckFailed, "%s", summary).WithHint("%s", hint)
	}
	switch {
	case format != lintText, opts.Staged && t.warnings == 0: // a hook is silent when all is well
	case t.warnings == 0:
		s.out.Linef("No problems in %s.", count(t.skills, "skill"))
	default:
		s.out.Linef("%s.", summary)
	}
	if hint != "" {
		s.out.Hintf("%s", hint)
	}
	return nil
}
