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
Chinese, offline. It reads the names, descriptions and instructions of the
project's skills and of your personal ones. Each line has a name, a score and
a description, separated by tabs when piped. If no skill fits well, a note on
stderr says so, and --load prints nothing.

   skillpm match "fill in this PDF form"
   skillpm match "review my pull request" --explain
   skillpm match "the tests fail on CI" --load --budget 4000`,
		Flags: []cli.Flag{
			switchFlag("load", "print the instructions of the best matches"),
			switchFlag("explain", "show the words that each skill matched on"),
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
	if err := exclusive(c, "load", "explain"); err != nil {
		return err
	}
	skills, err := s.readSkills(catalog.Options{})
	if err != nil {
		return err
	}
	s.reportSkills(skills)
	opts := catalog.MatchOptions{Limit: c.Int("limit"), Format: s.catalogFormat(), Budget: c.Int("budget"), Explain: c.Bool("explain"), Width: s.out.stdout.width}
	if c.Bool("load") {
		return s.printCatalog(skills.LoadMatches(task, opts))
	}
	matches, err := skills.Rank(task, opts)
	if err != nil {
		return err
	}
	if len(matches) > 0 && matches[0].Doubtful {
		s.out.Notef("No skill fits well. These only share some words with the task.")
	}
	return s.printCatalog(catalog.FormatMatches(matches, opts))
}
