package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
)

func (s *session) lockCommand() *cli.Command {
	return &cli.Command{
		Name:  "lock",
		Usage: "bring the lock up to date with the manifest, installing nothing",
		Description: `With a current lock it needs no network. A new release upstream never makes a
lock stale: see outdated and update for that.

   skillpm lock
   skillpm lock --check`,
		Flags:  changeFlags(switchFlag("check", "write nothing, and fail with each reason that the lock is stale")),
		Action: s.lock,
	}
}

func (s *session) lock(c *cli.Context) error {
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	}
	if !c.Bool("check") {
		return s.change(c, func(w *ops.Workspace) (*ops.Result, error) { return ops.Lock(c.Context, w, changeOptions(c)) })
	}
	return s.withWorkspace(c, ops.Read, func(w *ops.Workspace) error {
		reasons, err := ops.CheckLock(c.Context, w)
		setJSON(s.out, "skills", reasons)
		if err == nil {
			s.out.Linef("The lock is current.")
		}
		return err
	})
}
