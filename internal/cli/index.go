package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/pkg/catalog"
)

func (s *session) indexCommand() *cli.Command {
	return &cli.Command{
		Name:  "index",
		Usage: "print the index of skills that an agent keeps in context",
		Description: `Lists each skill's name, description and location, after an instruction to load
a matching skill before acting. A budget shortens the descriptions evenly, and
never drops a skill.

   skillpm index --brief
   skillpm index --format xml --budget 2000
   skillpm index --check`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "format", Usage: "`FORMAT` is md, xml or json", DefaultText: "md"},
			briefFlag(),
			budgetFlag(),
		},
		Action: s.index,
	}
}

func (s *session) index(c *cli.Context) error {
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	}
	format, err := formatOf(c, catalog.Markdown, catalog.XML, catalog.JSON)
	if err != nil {
		return err
	}
	skills, err := s.readSkills(catalog.Options{})
	if err != nil {
		return err
	}
	s.reportSkills(skills)
	return s.printCatalog(skills.Index(catalog.IndexOptions{Format: format, Brief: c.Bool("brief"), Budget: c.Int("budget")}))
}
