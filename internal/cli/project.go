package cli

import (
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// What the commands that work on a project share.

// withProject opens the project for the length of work. A dry run only reads.
func (s *session) withProject(c *cli.Context, access project.Access, work func(*project.Project) error) error {
	return s.withProjectAt(c, s.dir, access, work)
}

// withProjectAt is withProject for the project around dir.
func (s *session) withProjectAt(c *cli.Context, dir string, access project.Access, work func(*project.Project) error) error {
	if access == project.Write && c.Bool("dry-run") {
		access = project.Read
	}
	opts := project.Options{Dir: dir, Global: s.global, Offline: c.Bool("offline"), Force: c.Bool("force"), UI: s.ui()}
	p, err := project.Open(c.Context, opts, access)
	if err != nil {
		return err
	}
	defer p.Close()
	s.out.progress.start()
	defer s.out.progress.stop()
	return work(p)
}

// changeFlags returns own, then the flags of every command that may lock or
// install something.
func changeFlags(own ...cli.Flag) []cli.Flag {
	return append(own,
		switchFlag("accept", "approve what runs by itself, hidden Unicode and moved tags"),
		switchFlag("force", "move whatever is in the way to .skillpm/backup"),
		offlineFlag(),
		dryRunFlag(),
	)
}

func offlineFlag() cli.Flag { return switchFlag("offline", "use only the cache and local sources") }

func changeOptions(c *cli.Context) project.ChangeOptions {
	return project.ChangeOptions{DryRun: c.Bool("dry-run"), Force: c.Bool("force"), Accept: c.Bool("accept")}
}

func agentFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "agent", Aliases: []string{"a"}, Usage: "link skills for the agent `NAME`; may be repeated"}
}

func agentsOf(c *cli.Context) ([]manifest.Agent, error) {
	var agents, known []manifest.Agent
	for _, t := range manifest.Targets() {
		known = append(known, t.Agent)
	}
	for _, name := range c.StringSlice("agent") {
		if _, err := manifest.Agent(name).Target(); err != nil {
			return nil, diag.New(diag.Usage, "%w", err).WithHint("choose from %s", join(known))
		}
		agents = append(agents, manifest.Agent(name))
	}
	return agents, nil
}

// skillNames returns the arguments, each a skill's name or the path of its
// folder as a shell completes it.
func (s *session) skillNames(c *cli.Context, p *project.Project) []string {
	var names []string
	for _, arg := range c.Args().Slice() {
		// An agent's link names the skill too.
		if dir, name := filepath.Split(strings.TrimRight(arg, "/")); dir == "" || paths.Real(s.path(arg)) == paths.Real(filepath.Join(p.SkillsDir(), name)) {
			arg = name
		}
		names = append(names, arg)
	}
	return names
}
