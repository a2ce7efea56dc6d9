package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/ops"
)

func (s *session) initCommand() *cli.Command {
	return &cli.Command{
		Name:  "init",
		Usage: "start a manifest",
		Description: `Writes skills.json and an empty lock, and links and indexes any skills that
are in ./skills already. The first add does all this too. Below another project,
it starts a separate one in this folder.

   skillpm init
   skillpm init --agent claude --agent kiro`,
		Flags: changeFlags(agentFlag()),
		Action: func(c *cli.Context) error {
			if c.NArg() == 1 { // `npx skills init NAME` starts a skill
				return diag.New(diag.Usage, "init starts a project, and takes no name").
					WithHint("to start a skill, run `skillpm new %s`", diag.Quote(c.Args().First()))
			}
			agents, err := agentsOf(c)
			if err = cmp.Or(err, wantArgs(c, 0, 0)); err != nil {
				return err
			}
			return s.change(c, func(w *ops.Workspace) (*ops.Result, error) {
				if w.HasManifest() && len(agents) == 0 {
					s.out.Linef("There is a manifest already, in %s.", w.Root)
					return nil, nil
				}
				return ops.Init(c.Context, w, agents, changeOptions(c))
			})
		},
	}
}
