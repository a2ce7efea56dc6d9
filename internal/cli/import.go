package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/project"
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
			return s.withProject(c, project.Write, func(p *project.Project) error {
				report, skipped, err := p.Import(c.Context, c.Args().Slice(), changeOptions(c))
				s.printSkipped(skipped)
				if report != nil && len(report.Skills) > 0 {
					s.printReport(c, report)
				} else if err == nil {
					s.out.Linef("There is nothing to import.")
				}
				return err
			})
		},
	}
}
