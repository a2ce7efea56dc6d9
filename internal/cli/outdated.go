package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/project"
)

func (s *session) outdatedCommand() *cli.Command {
	return &cli.Command{
		Name:      "outdated",
		Usage:     "show the skills that have newer versions",
		ArgsUsage: "[NAME...]",
		Description: `WANTED is what update would take, and LATEST is the highest release. It changes
nothing, and fails only if a source could not be checked, or if a lock entry does
not match its commit.

   skillpm outdated
   skillpm outdated brainstorming --json`,
		Flags: []cli.Flag{offlineFlag()},
		Action: func(c *cli.Context) error {
			return s.withProject(c, project.Read, func(p *project.Project) error {
				lags, err := p.Outdated(c.Context, s.skillNames(c, p))
				setJSON(s.out, "skills", lags)
				var rows [][]string
				for _, lag := range lags {
					rows = append(rows, []string{
						lag.Name, shortVersion(lag.Current), cmp.Or(shortVersion(lag.Wanted), "?"), cmp.Or(shortVersion(lag.Latest), "?"), string(lag.Standing),
					})
				}
				if len(rows) > 0 {
					s.out.Table([]string{"NAME", "CURRENT", "WANTED", "LATEST", "STATUS"}, rows)
				} else if err == nil {
					s.out.Linef("Everything is up to date.")
				}
				return err
			})
		},
	}
}
