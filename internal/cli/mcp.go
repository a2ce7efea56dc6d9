package cli

import (
	"cmp"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/mcpserver"
	"github.com/skillpm/skillpm/pkg/catalog"
)

func (s *session) mcpCommand() *cli.Command {
	return &cli.Command{
		Name:  "mcp",
		Usage: "serve the skills to an agent over MCP, on stdin and stdout",
		Description: `Offers the tools use_skill, find_skills and read_skill_file, and the MCP skills
extension. The index is the description of use_skill. Skills that are added,
edited, disabled or enabled are seen without a restart.

   skillpm mcp --brief

In a client's settings:

   {"command": "skillpm", "args": ["mcp", "-C", "/path/to/project"]}`,
		Flags: []cli.Flag{
			briefFlag(),
			&cli.IntFlag{Name: "budget", Usage: "keep the index within `N` tokens", DefaultText: "none", Action: positive("budget")},
		},
		Action: s.mcp,
	}
}

func (s *session) mcp(c *cli.Context) error {
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	}
	if c.Bool("json") {
		return usagef(c, "mcp does not take --json: its output is the protocol")
	}
	live := liveSkills{session: s}
	read := func() (*catalog.Catalog, catalog.IndexOptions, error) {
		skills, d, err := live.read(c.Context)
		return skills, catalog.IndexOptions{Brief: c.Bool("brief"), Budget: cmp.Or(c.Int("budget"), d.budget)}, err
	}
	config := mcpserver.Config{Version: version(), Read: read, Warn: func(err error) { s.out.Warnf("%v", err) }}
	return catalogError(mcpserver.Serve(c.Context, config, mcpserver.StreamTransport{In: os.Stdin, Out: os.Stdout}))
}
