package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
)

func (s *session) disableCommand() *cli.Command {
	return &cli.Command{
		Name:      "disable",
		Usage:     "hide skills from agents, keeping their pins and files",
		ArgsUsage: "NAME...",
		Description: `Takes each skill out of the index and the agents' folders.

   skillpm disable brainstorming`,
		Flags:  changeFlags(),
		Action: func(c *cli.Context) error { return s.setDisabled(c, true) },
	}
}

func (s *session) enableCommand() *cli.Command {
	return &cli.Command{
		Name:      "enable",
		Usage:     "show disabled skills to agents again",
		ArgsUsage: "NAME...",
		Description: `Puts each skill back in the index and the agents' folders.

   skillpm enable brainstorming`,
		Flags:  changeFlags(),
		Action: func(c *cli.Context) error { return s.setDisabled(c, false) },
	}
}

func (s *session) setDisabled(c *cli.Context, disabled bool) error {
	if err := wantArgs(c, 1, -1); err != nil {
		return err
	}
	return s.change(c, func(w *ops.Workspace) (*ops.Result, error) {
		return ops.SetDisabled(c.Context, w, s.skillNames(c, w), disabled, changeOptions(c))
	})
}
