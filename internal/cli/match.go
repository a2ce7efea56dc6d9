package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/pkg/catalog"
)

func (s *session) matchCommand() *cli.Command {
	return &cli.Command{
		Name:      "match",
		Usage:     "find the skills that fit a task, best first",
		ArgsUsage: "QUERY",
		Description: `Ranks the skills by the words that they share with the task, in English or
Chinese, offline. Each line has a name, a score and a description, separated
by tabs. When no skill fits, nothing is printed.

   skillpm match "fill in this PDF form"
   skillpm match "the tests fail on CI" --load --budget 4000`,
		Flags: []cli.Flag{
			switchFlag("load", "print the instructions of the best matches"),
			&cli.IntFlag{Name: "limit", Usage: "at most `N` skills", Value: catalog.DefaultLimit, Action: positive("limit")},
			budgetFlag(),
		},
		Action: s.match,
	}
}

func (s *session) match(c *cli.Context) error {
	task := strings.Join(c.Args().Slice(), " ")
	if strings.TrimSpace(task) == "" {
		return usagef(c, "match needs QUERY")
	}
	skills, err := s.readSkills(c.Context, catalog.Options{})
	if err != nil {
		return err
	}
	s.reportSkills(skills)
	opts := catalog.MatchOptions{Limit: c.Int("limit"), Format: s.catalogFormat(), Budget: c.Int("budget")}
	if c.Bool("load") {
		return s.printCatalog(skills.LoadMatches(task, opts))
	}
	return s.printCatalog(skills.ListMatches(task, opts))
}
