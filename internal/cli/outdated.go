package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/resolve"
)

func (s *session) outdatedCommand() *cli.Command {
	return &cli.Command{
		Name:      "outdated",
		Usage:     "show the skills that have newer versions",
		ArgsUsage: "[NAME...]",
		Description: `WANTED is what update would take, and LATEST is the highest release. It also
names the skills that are new in the project's sources. It changes nothing.
Without --exit-code it fails only if a source could not be checked, or if a lock
entry does not match its commit.

   skillpm outdated
   skillpm outdated --exit-code
   skillpm outdated brainstorming --json`,
		Flags: []cli.Flag{switchFlag("exit-code", "exit with 1 if the table lists anything; new skills do not count"), offlineFlag()},
		Action: func(c *cli.Context) error {
			return s.withWorkspace(c, ops.Read, func(w *ops.Workspace) error {
				outdated, news, err := ops.Outdated(c.Context, w, s.skillNames(c, w))
				setJSON(s.out, "skills", outdated)
				var rows [][]string
				var names []string
				for _, sk := range outdated {
					names = append(names, sk.Name)
					rows = append(rows, []string{
						sk.Name, cmp.Or(shortVersion(sk.Current), "-"), cmp.Or(shortVersion(sk.Wanted), "?"), cmp.Or(shortVersion(sk.Latest), "?"), string(sk.Status),
					})
				}
				if len(rows) > 0 {
					s.out.Table([]string{"NAME", "CURRENT", "WANTED", "LATEST", "STATUS"}, rows)
				} else if err == nil {
					s.out.Linef("Everything is up to date.")
				}
				s.printNewSkills(news)
				if err == nil && len(outdated) > 0 && c.Bool("exit-code") {
					return diag.New(diag.Outdated, "not up to date: %s", diag.Abridge(names, 10)).WithHint("run `skillpm update`, with --latest to move the ranges too")
				}
				return err
			})
		},
	}
}

// printNewSkills prints a line for each source. news is sorted by source.
func (s *session) printNewSkills(news []resolve.NewSkill) {
	setJSON(s.out, "newSkills", append([]resolve.NewSkill{}, news...))
	if len(news) == 0 {
		return
	}
	s.out.Linef("")
	var names []string
	for i, sk := range news {
		if names = append(names, sk.Name); i+1 == len(news) || news[i+1].Source != sk.Source {
			s.out.Linef("New in %s: %s", sk.Source.Short(), diag.Abridge(names, 20))
			names = nil
		}
	}
	s.out.Hintf("add one with `skillpm add %s`", diag.Quote(placeOf(news[0].Source, "", news[0].Ref), "-s", news[0].Name))
}
