package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
)

func (s *session) devCommand() *cli.Command {
	return &cli.Command{
		Name:      "dev",
		Usage:     "make agents use your working copy of a skill, live",
		ArgsUsage: "NAME PATH",
		Description: `PATH is the skill's folder, or a checkout of its repository. Only this checkout
changes: the manifest, the lock and what git sees stay as they are. With no
arguments, lists the working copies in use.

   skillpm dev pdf ~/src/skills
   skillpm dev
   skillpm dev pdf --off`,
		Flags: []cli.Flag{
			switchFlag("off", "go back to the installed skill"),
			switchFlag("force", "move whatever is in the way to .skillpm/backup"),
			offlineFlag(), dryRunFlag(),
		},
		Action: s.dev,
	}
}

func (s *session) dev(c *cli.Context) error {
	off := c.Bool("off")
	switch {
	case c.NArg() == 0 && !off:
		return s.withWorkspace(c, ops.Read, func(w *ops.Workspace) error {
			s.printWorkingCopies(ops.WorkingCopies(w.FS))
			return nil
		})
	case off && c.NArg() != 1:
		return usagef(c, "dev --off needs one NAME, and no PATH")
	case !off && c.NArg() != 2:
		return usagef(c, "dev needs NAME and PATH, or NAME and --off")
	}
	return s.withWorkspace(c, ops.Write, func(w *ops.Workspace) (err error) {
		var used ops.WorkingCopy
		var result *ops.Result
		if name := s.skillNames(c, w)[0]; off {
			used, result, err = ops.DevOff(c.Context, w, name, changeOptions(c))
		} else {
			used, result, err = ops.Dev(c.Context, w, name, s.path(c.Args().Get(1)), changeOptions(c))
		}
		if err != nil {
			return err
		}
		setJSON(s.out, "skills", []ops.WorkingCopy{used})
		verb := "now use"
		if c.Bool("dry-run") {
			verb = "would use"
		}
		if s.printChanges(result); off {
			s.out.Linef("Agents %s the installed %s.", verb, used.Name)
		} else {
			s.out.Linef("Agents %s %s from %s.", verb, used.Name, used.Path)
		}
		s.printBackups(c, result)
		return nil
	})
}

func (s *session) printWorkingCopies(copies []ops.WorkingCopy) {
	if setJSON(s.out, "skills", copies); len(copies) == 0 {
		s.out.Notef("No working copy is in use.")
		s.out.Hintf("start with `skillpm dev NAME PATH`")
		return
	}
	var rows [][]string
	for _, c := range copies {
		if rows = append(rows, []string{c.Name, c.Path}); c.Missing {
			s.ui().Warn(c.Notice())
		}
	}
	s.out.Table([]string{"NAME", "WORKING COPY"}, rows)
}
