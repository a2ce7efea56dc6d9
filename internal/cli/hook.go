package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/githook"
)

func (s *session) hookCommand() *cli.Command {
	return &cli.Command{
		Name:  "hook",
		Usage: "lint skills before each commit",
		Subcommands: []*cli.Command{{
			Name:  "install",
			Usage: "run `skillpm lint --staged` from git's pre-commit hook",
			Description: `Adds a marked block to the hook, ahead of what it already does, and honours
core.hooksPath. The block covers every project in the repository. To undo it,
delete the block. If a tool such as lefthook generates the hook, this fails and
prints the lines for that tool's settings.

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
	s.muteIfQuiet(c)
	result, err := githook.Install(c.Context, s.dir, c.Bool("dry-run"))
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
