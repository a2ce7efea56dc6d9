package cli

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/linter"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/lint"
)

var ciFormats = []lintFormat{lintText, lintGitHub, lintJSON}

func (s *session) ciCommand() *cli.Command {
	return &cli.Command{
		Name:  "ci",
		Usage: "run every check that a commit must pass, on every project",
		Description: `Checks the lock and the policy, proves each entry against its source, verifies
the committed files, installs what is not committed, and lints. It reports every
failure, and never changes a committed file. Proofs are cached. On GitHub
Actions, the default format is github, which adds annotations.

   skillpm ci
   skillpm ci --offline
   skillpm ci --json`,
		Flags: []cli.Flag{
			switchFlag("strict", "fail on lint warnings too"),
			switchFlag("offline", "skip what needs the network, and say so"),
			&cli.StringFlag{Name: "format", Usage: "print as `FORMAT`: text, json or github"},
			dryRunFlag(),
			alwaysRecursiveFlag(),
		},
		Action: s.ci,
	}
}

// A ciRun prints the results of ci, and gathers their JSON.
type ciRun struct {
	*session
	annotate bool
	top      string // of the repository, which annotations are relative to

	skills   []gatedItem
	failures []failureItem
	omitted  []omittedItem
}

type gatedItem struct {
	ops.Gated
	Project string `json:"project"`
}

type omittedItem struct {
	ops.Omission
	Project string `json:"project"`
}

type failureItem struct {
	*jsonError
	Project string   `json:"project"`
	Step    ops.Step `json:"step"`
	Skills  []string `json:"skills,omitempty"`
	File    string   `json:"file,omitempty"`
	Line    int      `json:"line,omitempty"`
}

func (s *session) ci(c *cli.Context) error {
	formats := slices.Clone(ciFormats)
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		formats[0], formats[1] = lintGitHub, lintText
	}
	format, err := formatOf(c, formats)
	if err := cmp.Or(err, wantArgs(c, 0, 0)); err != nil {
		return err
	} else if s.global {
		return usagef(c, "ci checks a checkout, so --global does not apply")
	}
	top, _ := worktree.Open(s.dir).Top()
	run := &ciRun{session: s, annotate: format == lintGitHub, top: cmp.Or(top, paths.Real(s.dir))}
	config := s.config(c, project.RootAround(s.dir))
	repo, err := ops.OpenMonorepo(c.Context, config)
	if err != nil {
		run.annotation(lint.Error, ops.Failure{Step: ops.StepOpen}, err.Error())
		return err
	}
	defer repo.Close()
	s.out.progress.start()
	defer s.out.progress.stop()

	if err := repo.GuardProofs(c.Context); err != nil {
		run.fail(repo.Top, ops.NewFailure(ops.StepProof, err))
	}
	repo.Prefetch(c.Context, ops.ForCI, nil)
	for _, root := range repo.Roots {
		s.out.project = s.relative(root)
		report := repo.CI(c.Context, root, c.Bool("dry-run"))
		if err := c.Err(); err != nil {
			return err
		}
		run.print(report)
	}
	run.lint(c, repo)
	return cmp.Or(c.Err(), run.finish(repo))
}

// print says how one project fared.
func (r *ciRun) print(report *ops.Report) {
	where := r.relative(report.Root)
	for _, f := range report.Failures {
		r.fail(report.Root, f)
	}
	proofs, installed := map[ops.Proof]int{}, 0
	for _, sk := range report.Skills {
		if proofs[sk.Proof]++; sk.Installed {
			installed++
		}
		r.skills = append(r.skills, gatedItem{sk, where})
	}
	for _, o := range report.Omitted {
		message := fmt.Sprintf("the %s step", o.Step)
		if len(o.Skills) > 0 {
			message += " for " + diag.Abridge(o.Skills, 5)
		}
		message += ", because " + o.Reason
		if r.out.problem(span{yellow, "skipped: "}, diag.New(diag.Warning, "%s", message)); len(report.Failures) == 0 {
			r.annotation(lint.Warning, ops.Failure{Step: o.Step}, where+": skipped "+message)
		}
		r.omitted = append(r.omitted, omittedItem{o, where})
	}
	r.out.advise()
	r.out.Line(span{bold, where + ": "}, span{plain, fmt.Sprintf("%s, %s proven (%s from the cache), %s installed, %s",
		count(len(report.Skills), "locked skill"), number(proofs[ops.Proven]+proofs[ops.ProofCached]), number(proofs[ops.ProofCached]),
		number(installed), count(len(report.Failures), "failure"))})
}

func (r *ciRun) fail(root string, f ops.Failure) {
	r.out.project = r.relative(root)
	item := failureItem{r.out.jsonError(f.Err), r.out.project, f.Step, f.Err.Skills, "", f.Line}
	if f.File != "" {
		item.File = r.relative(f.File)
	}
	// Failures of one kind come together, and need their hint only once.
	shown := *f.Err
	if n := len(r.failures); n > 0 && r.failures[n-1].Hint == item.Hint {
		shown.Hint = ""
	}
	r.out.problem(span{red, "error: "}, &shown)
	lines := append([]string{item.Message}, item.Details...)
	if item.Hint != "" {
		lines = append(lines, "hint: "+item.Hint)
	}
	r.annotation(lint.Error, f, lines...)
	r.failures = append(r.failures, item)
}

func (r *ciRun) annotation(level lint.Severity, at ops.Failure, lines ...string) {
	if r.annotate {
		r.out.Annotate(linter.Annotation{Level: level, File: at.File, Line: at.Line, Title: "skillpm " + string(at.Step), Lines: lines}.Format(r.top))
	}
}

// lint is the last step, so that it sees the skills that were installed.
func (r *ciRun) lint(c *cli.Context, repo *ops.Monorepo) {
	r.out.project = ""
	skills, failures, err := repo.Lint(c.Context, linter.Options{Dir: r.dir, Strict: c.Bool("strict")})
	if err != nil {
		failures = append(failures, linter.Failure{Root: repo.Top, Err: err})
	}
	for _, f := range failures {
		isReported := func(item failureItem) bool {
			return item.Project == r.relative(f.Root) && item.Message == f.Err.Error()
		}
		if !slices.ContainsFunc(r.failures, isReported) {
			r.fail(f.Root, ops.NewFailure(ops.StepLint, f.Err))
		}
	}
	for _, sk := range skills {
		r.out.project = sk.Project
		r.out.findings([]linter.Skill{sk})
		for _, f := range sk.Findings {
			err, file := diag.New(diag.Lint, "%s [%s]", f.Message, f.Rule).For(sk.Name), path.Join(sk.Path, f.File)
			if f.Severity == lint.Error || c.Bool("strict") {
				r.failures = append(r.failures, failureItem{r.out.jsonError(err), sk.Project, ops.StepLint, err.Skills, file, f.Line})
			} else {
				r.out.addJSONWarning(diag.New(diag.Lint, "%s:%d: %w", file, f.Line, err).For(sk.Name))
			}
		}
	}
	if r.out.project = ""; r.annotate {
		r.out.Annotate(linter.Annotations(skills, r.top)...)
	}
}

func (r *ciRun) finish(repo *ops.Monorepo) error {
	type projectItem struct {
		Path string `json:"path"`
	}
	var projects []projectItem
	for _, root := range repo.Roots {
		projects = append(projects, projectItem{r.relative(root)})
	}
	setJSON(r.out, "projects", projects)
	setJSON(r.out, "skills", r.skills)
	setJSON(r.out, "failures", r.failures)
	setJSON(r.out, "omitted", r.omitted)
	if len(r.failures) == 0 {
		verdict := "Passed: " + count(len(projects), "project")
		if len(r.omitted) > 0 {
			verdict += ", with " + count(len(r.omitted), "step") + " skipped"
		}
		r.out.Linef("%s.", verdict)
		return nil
	}
	var failed []string
	for _, f := range r.failures {
		failed = append(failed, f.Project)
	}
	message := count(len(r.failures), "failure")
	if failed = slices.Compact(slices.Sorted(slices.Values(failed))); !slices.Equal(failed, []string{"."}) {
		message += ", in " + strings.Join(failed, ", ")
	}
	return diag.New(diag.CheckFailed, "%s", message)
}
