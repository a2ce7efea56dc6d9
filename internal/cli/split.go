package cli

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/pkg/manifest"
)

func (s *session) splitCommand() *cli.Command {
	return &cli.Command{
		Name:      "split",
		Usage:     "bring a skill's body under the token limit",
		ArgsUsage: "NAME | PATH",
		Description: `Moves the heaviest sections of SKILL.md into files under references/. Each
heading stays, above a line that tells the agent when to read the file. No text
is lost, and links still lead where they did.

   skillpm split deploy --dry-run
   skillpm split ./skills/deploy --section Troubleshooting --section 7`,
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "section", Usage: "move the section with this `TITLE` or number, as in show --toc; repeat for more"},
			dryRunFlag(),
		},
		Action: s.split,
	}
}

func (s *session) split(c *cli.Context) error {
	if err := wantArgs(c, 1, 1); err != nil {
		return err
	}
	s.muteIfQuiet(c)
	var dir string
	err := s.withWorkspace(c, ops.Peek, func(w *ops.Workspace) (err error) {
		dir, err = ops.SkillFolder(c.Context, w, c.Args().First())
		return err
	})
	if err != nil {
		return err
	}
	// The settings are those of the project around the skill, if there is one.
	start := project.RootAround(dir)
	if _, err := os.Stat(filepath.Join(start, manifest.FileName)); err != nil {
		start = s.dir
	}
	return s.withWorkspaceAt(c, s.config(c, start), ops.Peek, func(w *ops.Workspace) error {
		result, err := ops.Split(c.Context, w, dir, c.StringSlice("section"), c.Bool("dry-run"))
		if err == nil {
			s.printSplit(result, c.Bool("dry-run"))
		}
		return err
	})
}

func (s *session) printSplit(r ops.SplitResult, dryRun bool) {
	setJSON(s.out, "skills", []ops.SplitResult{r})
	moved, corrected := "Moved", "Corrected"
	if dryRun {
		moved, corrected = "Would move", "Would correct"
	}
	if len(r.Sections) == 0 {
		s.out.Linef("Nothing to move in %s: the body has %s tokens (limit %s)", r.Name, number(r.Before), number(r.Limit))
	} else {
		s.out.Linef("%s %s of %s: %s -> %s tokens (limit %s)", moved, count(len(r.Sections), "section"), r.Name, number(r.Before), number(r.After), number(r.Limit))
		var rows [][]string
		for _, m := range r.Sections {
			rows = append(rows, []string{m.File, number(m.Tokens), "[" + strconv.Itoa(m.Number) + "] " + m.Title})
		}
		s.out.Table([]string{"FILE", "TOKENS", "SECTION"}, rows)
	}
	for _, file := range r.Relinked {
		s.out.Linef("%s links in %s", corrected, file)
	}
	if r.After > r.Limit {
		s.ui().Warn(diag.New(diag.Lint, "the body of %s is still over the limit", r.Name).For(r.Name).WithHint("leave out --section, and skillpm will choose the rest"))
	}
}
