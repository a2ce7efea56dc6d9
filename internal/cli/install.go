package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
)

func (s *session) installCommand() *cli.Command {
	return &cli.Command{
		Name:      "install",
		Usage:     "make the skills on disk match the manifest and the lock",
		Aliases:   []string{"i"},
		ArgsUsage: "[SOURCE...]",
		Description: `Keeps every pin that still fits skills.json, and resolves only the rest. Your
own skills and your edits are left alone. With a source, it is the same as add.
Where CI is set and a lock exists, --locked is the default.

   skillpm install
   skillpm install --locked
   skillpm install --locked --offline`,
		Flags:  changeFlags(append([]cli.Flag{switchFlag("locked", "fail if the lock is missing or stale, and never write it", "frozen"), writeLockFlag()}, addFlags()...)...),
		Action: s.install,
	}
}

func (s *session) install(c *cli.Context) error {
	if err := exclusive(c, "locked", "write-lock"); err != nil {
		return err
	}
	switch {
	case c.NArg() == 0:
	case c.Bool("recursive"):
		return usagef(c, "--recursive cannot add a source; choose a project with -C")
	case c.Bool("locked"):
		return usagef(c, "--locked never writes the lock, so it cannot add a source")
	default:
		return s.add(c)
	}
	for _, flag := range addFlags() {
		if name := flag.Names()[0]; c.IsSet(name) {
			return usagef(c, "--%s needs a source to add from", name)
		}
	}
	return s.change(c, func(w *ops.Workspace) (*ops.Result, error) {
		if c.Bool("locked") {
			return ops.InstallLocked(c.Context, w, changeOptions(c))
		}
		if !isFrozenByCI(c, w) {
			return ops.Install(c.Context, w, changeOptions(c))
		}
		result, err := ops.InstallLocked(c.Context, w, changeOptions(c))
		return result, explainFrozen(err)
	})
}
