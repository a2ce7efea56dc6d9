package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
)

func (s *session) verifyCommand() *cli.Command {
	return &cli.Command{
		Name:  "verify",
		Usage: "check that the manifest, lock, files, links and index agree",
		Description: `Reads every byte of every installed skill, offline, and changes nothing. With
--remote, it also makes each lock entry again from its source, and fails if any
field differs or if the manifest could not have led to the locked commit. A
skill that is only behind upstream passes.

   skillpm verify
   skillpm verify --remote`,
		Flags: []cli.Flag{switchFlag("remote", "also check each lock entry against its source")},
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 0, 0); err != nil {
				return err
			}
			if c.Bool("remote") {
				s.purpose = ops.ForVerify
			}
			return s.withWorkspace(c, ops.Read, func(w *ops.Workspace) error {
				verified, err := ops.Verify(c.Context, w, c.Bool("remote"))
				setJSON(s.out, "skills", verified)
				if err == nil {
					s.out.Linef("Verified %s.", count(len(verified), "skill"))
				}
				return err
			})
		},
	}
}
