package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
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
			return s.withWorkspace(c, ops.Read, func(w *ops.Workspace) error {
				outdated, err := ops.Outdated(c.Context, w, s.skillNames(c, w))
				setJSON(s.out, "skills", outdated)
				var rows [][]string
				for _, sk := range outdated {
					rows = append(rows, []string{
						sk.Name, shortVersion(sk.Current), cmp.Or(shortVersion(sk.Wanted), "?"), cmp.Or(shortVersion(sk.Latest), "?"), string(sk.Status),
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
