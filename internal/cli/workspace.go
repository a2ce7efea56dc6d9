package cli

import (
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/paths"
)

// This file holds the code that every command on a project shares.

// withWorkspace opens the project, runs work and closes it. Under -r it does so
// for each project. A dry run only reads.
func (s *session) withWorkspace(c *cli.Context, access ops.Access, work func(*ops.Workspace) error) error {
	if access == ops.Write && c.Bool("dry-run") {
		access = ops.Read
	}
	if access == ops.Write {
		s.muteIfQuiet(c)
	}
	if s.isRecursive {
		return s.withEachWorkspace(c, access, work)
	}
	config := s.config(c, s.dir)
	config.Here = c.Command.Name == "init" // it starts a project, and so looks for none
	return s.withWorkspaceAt(c, config, access, work)
}

func (s *session) config(c *cli.Context, dir string) ops.Config {
	ui := s.ui()
	ui.mayAsk = !c.Bool("yes")
	optional := c.Command.Name == "split" || c.Command.Name == "pack"
	return ops.Config{Dir: dir, Personal: s.global, Optional: optional, Offline: c.Bool("offline"), UI: ui}
}

func (s *session) withWorkspaceAt(c *cli.Context, config ops.Config, access ops.Access, work func(*ops.Workspace) error) error {
	w, err := ops.Open(c.Context, config, access)
	if err != nil {
		return err
	}
	defer w.Close()
	s.out.progress.start()
	defer s.out.progress.stop()
	return work(w)
}

// changeFlags returns own, then the flags of every command that may lock or
// install something.
func changeFlags(own ...cli.Flag) []cli.Flag {
	return append(own,
		switchFlag("accept", "approve code that runs by itself, hidden Unicode and moved tags"),
		switchFlag("force", "move whatever is in the way to .skillpm/backup"),
		switchFlag("yes", "ask nothing, and approve nothing", "y"),
		offlineFlag(),
		dryRunFlag(),
	)
}

func offlineFlag() cli.Flag { return switchFlag("offline", "use only the cache and local sources") }

func changeOptions(c *cli.Context) ops.Options {
	return ops.Options{DryRun: c.Bool("dry-run"), Force: c.Bool("force"), Accept: c.Bool("accept")}
}

// skillName returns the name of the skill if arg is the path of its folder or of
// an agent's link, as a shell completes it. It returns any other arg as it is.
func (s *session) skillName(w *ops.Workspace, arg string) string {
	if dir, name := filepath.Split(strings.TrimRight(arg, "/")); dir == "" || paths.Real(s.path(arg)) == paths.Real(filepath.Join(w.SkillsDir(), name)) {
		return name
	}
	return arg
}

// skillNames returns the skillName of each argument. Under -r it leaves out those that w lacks.
func (s *session) skillNames(c *cli.Context, w *ops.Workspace) []string {
	var names []string
	for _, arg := range c.Args().Slice() {
		names = append(names, s.skillName(w, arg))
	}
	if s.isRecursive {
		return w.Matching(c.Context, names)
	}
	return names
}
