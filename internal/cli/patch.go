package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
)

func (s *session) patchCommand() *cli.Command {
	return &cli.Command{
		Name:      "patch",
		Usage:     "keep your edits to a skill, across installs and updates",
		ArgsUsage: "NAME [FILE...]",
		Description: `Saves the edits as a diff under skill-patches/, names it in the manifest and
hashes it in the lock. An added or deleted file counts only if you name it.

   skillpm patch brainstorming
   skillpm patch brainstorming references/our-style.md`,
		Flags: changeFlags(),
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 1, -1); err != nil {
				return err
			}
			return s.change(c, func(w *ops.Workspace) (*ops.Result, error) {
				return ops.Patch(c.Context, w, s.skillNames(c, w)[0], c.Args().Tail(), changeOptions(c))
			})
		},
	}
}
