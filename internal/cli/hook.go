package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/githook"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/worktree"
)

func (s *session) hookCommand() *cli.Command {
	return &cli.Command{
		Name:  "hook",
		Usage: "lint skills before each commit",
		Subcommands: []*cli.Command{{
			Name:  "install",
			Usage: "run `skillpm lint --staged` from git's pre-commit hook",
			Description: `Adds a marked block to the hook, ahead of what it already does, and honours
core.hooksPath. To undo it, delete the block. If a tool such as lefthook
generates the hook, this fails and prints the lines for that tool's settings.

   skillpm hook install
   skillpm hook install --dry-run`,
			Flags:  []cli.Flag{dryRunFlag()},
			Action: s.installHook,
		}},
	}
}

func (s *session) installHook(c *cli.Context) error {
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	}
	if s.global {
		return usagef(c, "a hook belongs to a repository, so --global does not apply")
	}
	var dir string
	err := s.withWorkspace(c, ops.Peek, func(w *ops.Workspace) error {
		dir = w.Root
		if top, ok := worktree.Open(dir).Top(); ok && !w.HasManifest() {
			dir = top
		}
		return nil
	})
	if err != nil {
		return err
	}
	result, err := githook.Install(c.Context, dir, c.Bool("dry-run"))
	if err != nil {
		return err
	}
	setJSON(s.out, "hook", result)
	switch {
	case !result.Changed:
		s.out.Linef("%s already lints staged skills", result.Path)
	case c.Bool("dry-run"):
		s.out.Linef("Would add `%s` to %s", result.Command, result.Path)
	default:
		s.out.Linef("Added `%s` to %s", result.Command, result.Path)
	}
	return nil
}
