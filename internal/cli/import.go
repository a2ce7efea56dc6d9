package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
)

func (s *session) importCommand() *cli.Command {
	return &cli.Command{
		Name:      "import",
		Usage:     "take over the skills that `npx skills` installed",
		ArgsUsage: "[ENTRY...]",
		Description: `Finds the commit that has each skill's installed content, and pins that, so no
text changes. Where none has it, --accept takes the current version. The old
lock, and any old folder that differs, go to .skillpm/backup.

   skillpm import --dry-run
   skillpm import
   skillpm import pdf --accept`,
		Flags: changeFlags(),
		Action: func(c *cli.Context) error {
			return s.change(c, func(w *ops.Workspace) (*ops.Result, error) {
				result, err := ops.Import(c.Context, w, c.Args().Slice(), changeOptions(c))
				if err == nil && !result.Applied {
					s.out.Linef("There is nothing to import.")
				}
				return result, err
			})
		},
	}
}
