package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/project"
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
		return s.change(c, func(p *project.Project) (*project.Report, error) { return p.WriteLock(c.Context, changeOptions(c)) })
	}
	return s.withProject(c, project.Read, func(p *project.Project) error {
		reasons, err := p.CheckLock(c.Context)
		setJSON(s.out, "skills", reasons)
		if err == nil {
			s.out.Linef("The lock is current.")
		}
		return err
	})
}
