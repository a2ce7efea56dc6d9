package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
)

func (s *session) importCommand() *cli.Command {
	return &cli.Command{
		Name:      "import",
		Usage:     "take over skills that were installed by another tool or by hand",
		ArgsUsage: "[NAME...]",
		Description: `Takes over from npx skills, gh skill, dotagents and apm. Each skill is locked at
the version that was installed, and your edits become its patch. A hand copy
becomes your own skill, unless it matches one that "skillpm search" has seen.
The old folders go to .skillpm/backup, and links take their places.

   skillpm import --dry-run
   skillpm import
   skillpm import -g             your personal skills
   skillpm import api --accept   even if no version matches`,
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
