// Package cli is skillpm's command line: its flags, and everything it prints.
// Each command has a file of its own.
package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/ops"
)

// A session is one run of the program.
type session struct {
	out    *printer
	dir    string // where to start: -C, or the current folder
	global bool

	isRecursive bool        // the command runs once for each project
	purpose     ops.Purpose // what to fetch for all of them first
}

func (s *session) commands() []*cli.Command {
	return slices.Concat(
		group(basics, s.searchCommand(), s.addCommand(),
			s.recursive(s.installCommand(), ops.ForInstall), s.recursive(s.lockCommand(), ops.ForNothing), s.lintCommand()),
		group("Manage", s.recursive(s.listCommand(), ops.ForNothing), s.infoCommand(), s.removeCommand(), s.enableCommand(), s.disableCommand()),
		group("Keep up", s.recursive(s.outdatedCommand(), ops.ForOutdated), s.recursive(s.updateCommand(), ops.ForUpdate), s.diffCommand(), s.patchCommand()),
		group("Check", s.recursive(s.verifyCommand(), ops.ForNothing), s.ciCommand(), s.hookCommand()),
		group("Serve to agents", s.indexCommand(), s.showCommand(), s.matchCommand(), s.mcpCommand(), s.usageCommand()),
		group("Write", s.newCommand(), s.devCommand(), s.splitCommand(), s.packCommand()),
		group("Set up", s.initCommand(), s.importCommand(), s.cacheCommand(), s.completionCommand()),
	)
}

// Main runs skillpm with args, and returns its exit status: 0 for success,
// 1 for a failure or a failed check, 2 for wrong usage.
func Main(args []string) int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores it
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills at once

	s := &session{out: newPrinter(os.Stdout, os.Stderr)}
	err := s.run(ctx, args)
	if err != nil && ctx.Err() != nil {
		err = diag.New(diag.Interrupted, "interrupted")
	}
	switch err = s.out.finish(err); {
	case err == nil:
		return 0
	case diag.CodeOf(err) == diag.Usage:
		return 2
	}
	return 1
}

func (s *session) run(ctx context.Context, args []string) error {
	app := s.app()
	if len(args) > 0 && args[0] == completeWord {
		s.complete(ctx, app, args[1:])
		return nil
	}
	s.out.json = asksForJSON(args)
	line, err := normalize(app, args)
	switch {
	case err != nil:
		return err
	case line.has("help"), len(args) == 0:
		s.out.json = false // help is text
		s.out.Text(help(app, line.path, line.has("verbose")))
	case line.has("version"), slices.Equal(args, []string{"-v"}): // with no command, -v asks for the version
		setJSON(s.out, "version", version())
		s.out.Linef("%s version %s", app.Name, version())
	case len(line.path) == 0:
		return diag.New(diag.Usage, "skillpm needs a command").WithHint("see `skillpm --help`")
	default:
		return app.RunContext(ctx, slices.Concat([]string{app.Name}, line.path, line.flags, []string{"--"}, line.operands))
	}
	return nil
}

func (s *session) app() *cli.App {
	cli.VersionFlag = switchFlag("version", "print the version", "V")
	app := &cli.App{
		Name:                      "skillpm",
		HelpName:                  "skillpm",
		Usage:                     "a package manager for Agent Skills",
		Commands:                  s.commands(),
		Flags:                     commonFlags(),
		Writer:                    s.out.stdout,
		ErrWriter:                 s.out.stderr,
		HideHelpCommand:           true,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              usageError,
	}
	s.addCommon(app.Commands)
	return app
}

// addCommon gives each command the flags and error handling that all share.
func (s *session) addCommon(commands []*cli.Command) {
	for _, cmd := range commands {
		cmd.HideHelpCommand = true
		cmd.OnUsageError = usageError
		if len(cmd.Subcommands) > 0 {
			s.addCommon(cmd.Subcommands)
			continue
		}
		cmd.Flags = append(cmd.Flags, commonFlags()...)
		cmd.Before = s.readCommonFlags
	}
}

func usageError(c *cli.Context, err error, _ bool) error {
	return usagef(c, "%v", err)
}

// usagef returns a usage error, with a hint that points to the command's help.
func usagef(c *cli.Context, format string, args ...any) error {
	return diag.New(diag.Usage, format, args...).WithHint("see `%s --help`", c.Command.HelpName)
}
