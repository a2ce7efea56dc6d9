package cli

import (
	"cmp"
	"path"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/guide"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/pkg/catalog"
)

var indexFormats = []catalog.Format{catalog.Markdown, catalog.XML, catalog.JSON}

func (s *session) indexCommand() *cli.Command {
	return &cli.Command{
		Name:  "index",
		Usage: "print the index of skills that an agent keeps in context",
		Description: `Lists each skill's name, description and location, after an instruction to load
a matching skill before acting. A budget shortens the descriptions evenly. If
even the names do not fit, the index lists those that do, and says how to find
the rest. --write and --check work on INDEX.md, and on the files that
"index": {"into": [...]} names in skills.json.

   skillpm index --brief
   skillpm index --format xml --budget 2000
   skillpm index --check`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "format", Usage: "`FORMAT` is md, xml or json", DefaultText: "md"},
			briefFlag(),
			budgetFlag(),
			switchFlag("write", "bring the index files up to date"),
			switchFlag("check", "fail if the index files are stale"),
			dryRunFlag(),
		},
		Action: s.index,
	}
}

func (s *session) index(c *cli.Context) error {
	format, err := formatOf(c, indexFormats)
	if err := cmp.Or(err, wantArgs(c, 0, 0), exclusive(c, "write", "check")); err != nil {
		return err
	}
	if c.Bool("write") || c.Bool("check") {
		if format == catalog.XML || c.IsSet("brief") || c.IsSet("budget") {
			return diag.New(diag.Usage, "--format xml, --brief and --budget cannot be used with --write or --check").
				WithHint(`to shorten them, set "index": {"budget": N} in skills.json`)
		}
		return s.refreshIndex(c)
	}

	d, err := s.findSkillsDir()
	if err != nil {
		return err
	}
	skills, err := d.open(catalog.Options{})
	if err != nil {
		return err
	}
	s.reportSkills(skills)
	opts := catalog.IndexOptions{Format: format, Brief: c.Bool("brief"), Budget: c.Int("budget")}
	if format == catalog.Markdown { // which is what the manifest's budget was chosen for
		opts.Budget = cmp.Or(opts.Budget, d.budget)
	}
	opts.OnDemandList = path.Join(filepath.ToSlash(d.location), guide.ListFile)
	if err := s.withWorkspace(c, ops.Peek, func(w *ops.Workspace) (err error) {
		opts.OnDemand, err = w.OnDemand(c.Context)
		return err
	}); err != nil {
		return err
	}
	return s.printCatalog(skills.Index(opts))
}

func (s *session) refreshIndex(c *cli.Context) error {
	access, verb := ops.Write, "Wrote"
	if c.Bool("check") || c.Bool("dry-run") {
		access, verb = ops.Read, "Would write"
	}
	return s.withWorkspace(c, access, func(w *ops.Workspace) error {
		if isBareFolder(w.Project) {
			return diag.New(diag.NoProject, "this is a folder of skills, and only a project has index files").
				WithHint("run it in the folder that holds skills/, or print the index with `skillpm index`")
		}
		stale, err := ops.WriteIndex(c.Context, w, access == ops.Read)
		if err != nil {
			return err
		}
		setJSON(s.out, "files", stale)
		switch {
		case len(stale) == 0:
			s.out.Linef("The index is up to date.")
		case c.Bool("check"):
			err := diag.New(diag.CheckFailed, "the index is stale").WithHint("run `skillpm index --write`")
			for _, file := range stale {
				err = err.WithDetails(file.String())
			}
			return err
		default:
			for _, file := range stale {
				s.out.Linef("%s %s", verb, file.Path)
			}
		}
		return nil
	})
}
