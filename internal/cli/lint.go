package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/linter"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/project"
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
		ArgsUsage: "[PATH | NAME | SOURCE@NAME]...",
		Description: `A path is a skill, any file in one, or a tree to search. With none, the whole
project is checked, and every project below it under its own settings. Errors
exit 1. SOURCE@NAME checks a skill without installing it.

Advice for the author of a managed skill takes one line, unless you name the
skill or pass --verbose or --strict.

   skillpm lint
   skillpm lint skills/deploy --fix
   skillpm lint anthropics/skills@mcp-builder
   skillpm lint --staged
   skillpm lint --strict --format github`,
		Flags: []cli.Flag{
			switchFlag("fix", "apply safe fixes to your own skills"),
			switchFlag("staged", "check the skills that the next commit touches, as staged"),
			alwaysRecursiveFlag(),
			switchFlag("strict", "fail on warnings too"),
			switchFlag("spec", "refuse keys and values that the specification does not define"),
			&cli.StringFlag{Name: "format", Usage: "print as `FORMAT`: text, json, github or sarif"},
			dryRunFlag(),
			offlineFlag(),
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
		Dir: s.dir, Staged: c.Bool("staged"), Strict: c.Bool("strict"), Verbose: c.Bool("verbose"),
		Spec: c.Bool("spec"), Fix: c.Bool("fix"), DryRun: c.Bool("dry-run"),
	}
	skills, failures, err := s.lintArgs(c, opts, format)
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
		s.out.Annotate(linter.Annotations(skills, top)...)
	case lintText:
		s.out.findings(skills)
	}
	if len(failures) == 0 {
		return s.lintVerdict(total, opts, format)
	}
	var unchecked []string
	for _, f := range failures {
		s.out.project = s.relative(f.Root)
		s.out.problem(span{red, "error: "}, f.Err)
		unchecked = append(unchecked, s.out.project)
	}
	s.out.project = ""
	return diag.New(diag.CodeOf(failures[0].Err), "cannot check %s: %s", count(len(unchecked), "project"), diag.Abridge(unchecked, 10))
}

// runLinter returns the failure of the outermost project as an error, if there is nothing else to report.
func (s *session) runLinter(c *cli.Context, opts linter.Options) ([]linter.Skill, []linter.Failure, error) {
	top := project.RootAround(s.dir)
	if s.global {
		personal, err := project.FindPersonal()
		if err != nil {
			return nil, nil, err
		}
		top, _ = personal.Root, personal.FS.Close()
	}
	skills, failures, err := linter.RunAll(c.Context, top, func(root string, use func(linter.Project) error) error {
		config := s.config(c, root)
		config.Here = true
		return s.withWorkspaceAt(c, config, ops.Peek, func(w *ops.Workspace) error { return w.Lint(c.Context, use) })
	}, opts)
	switch {
	case err != nil || len(skills) > 0:
	case len(failures) == 1 && failures[0].Root == paths.Real(top):
		err = failures[0].Err
	case len(failures) == 0 && !opts.Staged:
		err = linter.ErrNoSkills(top, opts)
	}
	return skills, failures, err
}

type lintTotal struct{ skills, errors, warnings, fixable, summedUp int }

func tally(skills []linter.Skill) lintTotal {
	t := lintTotal{skills: len(skills)}
	for _, s := range skills {
		for _, f := range s.Findings {
			if f.Severity == lint.Error {
				t.errors++
			} else {
				t.warnings++
			}
			if f.SummedUp {
				t.summedUp++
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
	} else if t.summedUp > 0 && format == lintText {
		hint = "`skillpm lint --verbose` shows each finding in managed skills"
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
