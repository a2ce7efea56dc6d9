package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
)

func (s *session) removeCommand() *cli.Command {
	return &cli.Command{
		Name:      "remove",
		Aliases:   []string{"rm", "uninstall"},
		Usage:     "remove skills, and those that only they required",
		ArgsUsage: "NAME...",
		Description: `The manifest, the lock, the files, the links and the index change together. A
skill that you edited is refused.
` + selectorHelp + `

   skillpm remove brainstorming
   skillpm remove obra/superpowers
   skillpm remove brainstorming --keep`,
		Flags: changeFlags(switchFlag("keep", "leave the files, as your own skill")),
		Action: func(c *cli.Context) error {
			return s.changeSkills(c, func(w *ops.Workspace, skills []string) (*ops.Result, error) {
				return ops.Remove(c.Context, w, ops.RemoveOptions{Options: changeOptions(c), Names: skills, Keep: c.Bool("keep")})
			})
		},
	}
}
