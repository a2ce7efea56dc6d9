package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/ops"
)

func (s *session) lockCommand() *cli.Command {
	return &cli.Command{
		Name:  "lock",
		Usage: "bring the lock up to date with the manifest, installing nothing",
		Description: `With a current lock it needs no network. A new release upstream never makes a
lock stale: see outdated and update for that. Where CI is set and a lock exists,
--check is the default.

   skillpm lock
   skillpm lock --check`,
		Flags:  changeFlags(switchFlag("check", "write nothing, and fail with each reason that the lock is stale", "locked", "frozen"), writeLockFlag()),
		Action: s.lock,
	}
}

func (s *session) lock(c *cli.Context) error {
	if err := cmp.Or(wantArgs(c, 0, 0), exclusive(c, "check", "write-lock")); err != nil {
		return err
	}
	if c.Bool("check") {
		return s.withWorkspace(c, ops.Read, func(w *ops.Workspace) error { return s.checkLock(c, w) })
	}
	return s.change(c, func(w *ops.Workspace) (*ops.Result, error) {
		if isFrozenByCI(c, w) {
			return nil, explainFrozen(s.checkLock(c, w))
		}
		return ops.Lock(c.Context, w, changeOptions(c))
	})
}

func (s *session) checkLock(c *cli.Context, w *ops.Workspace) error {
	reasons, err := ops.CheckLock(c.Context, w)
	setJSON(s.out, "skills", reasons)
	if err == nil {
		s.out.Linef("The lock is current.")
	}
	return err
}

func writeLockFlag() cli.Flag {
	return switchFlag("write-lock", "update a stale lock even if CI is set")
}

// isFrozenByCI reports whether the lock must stay as it is because this is a CI
// job. A job that rewrote a stale lock could never fail.
func isFrozenByCI(c *cli.Context, w *ops.Workspace) bool {
	isOff := slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(strings.TrimSpace(os.Getenv("CI"))))
	return !isOff && !c.Bool("write-lock") && w.HasLock()
}

// explainFrozen adds to a failure's hint why the command did not fix the lock itself.
func explainFrozen(err error) error {
	if e, ok := errors.AsType[*diag.Error](err); ok && slices.Contains([]diag.Code{diag.StaleLock, diag.InvalidLock, diag.ApprovalNeeded}, e.Code) {
		e.Hint += "; CI is set, so the lock is written only with --write-lock"
	}
	return err
}
