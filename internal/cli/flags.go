package cli

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
)

func commonFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "directory", Aliases: []string{"C"}, Usage: "start in `DIR`"},
		switchFlag("global", "use your personal skills, not the project's", "g"),
		switchFlag("json", "print one JSON object"),
		switchFlag("quiet", "print only errors, and what you asked to see", "q"),
		switchFlag("verbose", "also print each request and git command", "v"),
	}
}

func switchFlag(name, usage string, aliases ...string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, Aliases: aliases, DisableDefaultText: true}
}

func dryRunFlag() cli.Flag { return switchFlag("dry-run", "say what would change, and change nothing") }

func (s *session) readCommonFlags(c *cli.Context) error {
	dir, err := filepath.Abs(c.String("directory"))
	if err != nil {
		return err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return diag.New(diag.Usage, "cannot start in %s: no such folder", dir)
	}
	s.dir, s.global = dir, c.Bool("global")
	s.out.global, s.out.json, s.out.dryRun = s.global, c.Bool("json"), c.Bool("dry-run")
	switch {
	case c.Bool("quiet") && c.Bool("verbose"):
		return exclusive(c, "quiet", "verbose")
	case c.Bool("quiet"):
		s.out.quiet, s.out.progress.off = true, true
	case c.Bool("verbose"):
		c.Context = git.WithTrace(c.Context, s.out.trace)
	}
	return nil
}

// muteIfQuiet is for a command that changes things. --quiet leaves out its
// report, unless a dry run asks for it.
func (s *session) muteIfQuiet(c *cli.Context) { s.out.mute = s.out.quiet && !c.Bool("dry-run") }

// path resolves a path that the user typed against the starting folder.
func (s *session) path(typed string) string {
	if filepath.IsAbs(typed) {
		return filepath.Clean(typed)
	}
	return filepath.Join(s.dir, typed)
}

// formatOf reads --format, of which --json is a short form. The first of
// formats is the default.
func formatOf[F ~string](c *cli.Context, formats []F) (F, error) {
	chosen := F(c.String("format"))
	switch {
	case c.Bool("json") && chosen != "" && chosen != "json":
		return "", usagef(c, "--json and --format %s contradict each other", chosen)
	case c.Bool("json"):
		return "json", nil
	case chosen == "":
		return formats[0], nil
	case !slices.Contains(formats, chosen):
		return "", usagef(c, "unknown format %q: choose one of %s", chosen, join(formats))
	}
	return chosen, nil
}

// wantArgs checks the number of arguments. If most is negative, there is no
// maximum.
func wantArgs(c *cli.Context, least, most int) error {
	switch {
	case c.NArg() < least:
		return usagef(c, "%s needs %s", c.Command.Name, c.Command.ArgsUsage)
	case most >= 0 && c.NArg() > most:
		return usagef(c, "%s does not take the argument %q", c.Command.Name, c.Args().Get(most))
	}
	return nil
}

// exclusive refuses any two of the named flags together.
func exclusive(c *cli.Context, names ...string) error {
	set := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !c.IsSet(name) })
	if len(set) > 1 {
		return usagef(c, "--%s and --%s cannot be used together", set[0], set[1])
	}
	return nil
}
