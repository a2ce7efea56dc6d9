package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/pack"
)

func (s *session) packCommand() *cli.Command {
	return &cli.Command{
		Name:      "pack",
		Usage:     "publish your skills for users of other tools",
		ArgsUsage: "[NAME...]",
		Description: `Writes an upload archive for each skill, a /.well-known site, or a Claude Code
marketplace. Without names, it packs your own skills and not those that you
installed. Files that git ignores stay out. The output is the same every time.

   skillpm pack --for zip --out dist
   skillpm pack --for well-known --out public
   skillpm pack --for marketplace --out . --name acme-skills`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "for", Usage: "the `TARGET`: " + join(pack.Targets())},
			&cli.StringFlag{Name: "out", Aliases: []string{"o"}, Usage: "write to `DIR`"},
			&cli.StringFlag{Name: "name", Usage: "the marketplace's `NAME`; by default, the repository's"},
			&cli.StringFlag{Name: "owner", Usage: "the `NAME` of the marketplace's owner"},
			dryRunFlag(),
		},
		Action: s.pack,
	}
}

func (s *session) pack(c *cli.Context) error {
	opts := ops.PackOptions{
		Target: pack.Target(c.String("for")), Out: s.path(c.String("out")), Skills: c.Args().Slice(),
		Publisher: pack.Publisher{Name: c.String("name"), Owner: c.String("owner")}, DryRun: c.Bool("dry-run"),
	}
	switch {
	case !slices.Contains(pack.Targets(), opts.Target):
		return diag.New(diag.Usage, "pack needs --for with one of %s", join(pack.Targets())).WithHint("for example, `skillpm pack --for zip --out dist`")
	case c.String("out") == "":
		return usagef(c, "pack needs --out DIR")
	case opts.Target != pack.Marketplace && opts.Publisher != pack.Publisher{}:
		return usagef(c, "--name and --owner are only for a marketplace")
	}
	s.muteIfQuiet(c)
	return s.withWorkspace(c, ops.Peek, func(w *ops.Workspace) error {
		result, err := ops.Pack(c.Context, w, opts)
		if err != nil {
			return err
		}
		setJSON(s.out, "skills", result.Skills)
		setJSON(s.out, "written", result.Written)
		setJSON(s.out, "removed", result.Removed)
		var rows [][]string
		for _, packed := range result.Skills {
			rows = append(rows, []string{packed.Name, number(packed.Files), packed.Output})
		}
		if len(rows) > 0 {
			s.out.Table([]string{"SKILL", "FILES", "OUTPUT"}, rows)
		}
		what, outcome := count(len(rows), "skill"), "Packed %s into %s: wrote %s, removed %s"
		if result.Marketplace != "" {
			setJSON(s.out, "marketplace", result.Marketplace)
			what += " as the marketplace " + result.Marketplace
		}
		if opts.DryRun {
			outcome = "Would pack %s into %s: write %s, remove %s"
		}
		s.out.Linef(outcome, what, c.String("out"), count(len(result.Written), "file"), number(len(result.Removed)))
		return nil
	})
}
