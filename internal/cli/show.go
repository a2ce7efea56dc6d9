package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/pkg/catalog"
)

func (s *session) showCommand() *cli.Command {
	return &cli.Command{
		Name:      "show",
		Usage:     "print a skill's instructions, one section of them, or one of its files",
		ArgsUsage: "NAME [FILE]",
		Description: `With NAME alone: the instructions, the skill's folder, and a list of its files.
With FILE: that file alone. A binary is described, and a folder is listed.
Text that is over --budget is replaced by its table of contents.
To read a skill before installing it, give SOURCE@NAME in place of NAME.

   skillpm show anthropics/skills@mcp-builder
   skillpm show mcp-builder --toc
   skillpm show mcp-builder --section Overview
   skillpm show mcp-builder reference/evaluation.md --section 3`,
		Flags: []cli.Flag{
			switchFlag("meta", "only the name, description and location"),
			switchFlag("toc", "only the headings, with the tokens of each section"),
			&cli.StringFlag{Name: "section", Usage: "only the section with this `TITLE` or number, and its subsections"},
			budgetFlag(),
			offlineFlag(),
		},
		Action: s.show,
	}
}

func (s *session) show(c *cli.Context) error {
	opts := catalog.LoadOptions{File: c.Args().Get(1), Section: c.String("section"), Contents: c.Bool("toc"), Format: s.catalogFormat(), Budget: c.Int("budget")}
	if err := cmp.Or(wantArgs(c, 1, 2), exclusive(c, "meta", "toc", "section")); err != nil {
		return err
	}
	switch {
	case c.Bool("meta") && c.NArg() > 1:
		return usagef(c, "--meta describes a skill, not one of its files")
	case c.IsSet("section") && opts.Section == "":
		return usagef(c, "--section needs a title or a number")
	}
	printSkill := func(found *catalog.Skill, err error) error {
		if err != nil {
			return catalogError(err)
		}
		for _, problem := range found.Problems() {
			s.out.Warnf("%v", problem)
		}
		if c.Bool("meta") {
			return s.printCatalog(found.Describe(opts.Format, opts.Budget))
		}
		return s.printCatalog(found.Load(opts))
	}
	arg := c.Args().First()
	if ops.IsSource(s.dir, arg) {
		return s.withWorkspace(c, ops.Peek, func(w *ops.Workspace) error {
			read, err := ops.ReadRemote(c.Context, w, arg)
			if err != nil {
				return err
			}
			return printSkill(catalog.Remote(read.Name, placeOf(read.Source, read.Path, cmp.Or(read.Tag, read.Commit)), read.Files))
		})
	}
	skills, err := s.readSkills(catalog.Options{ForUser: true})
	if err != nil {
		return err
	}
	return printSkill(skills.Skill(arg))
}
