package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/pkg/manifest"
)

func agentFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "agent", Aliases: []string{"a"}, Usage: "link skills for the agent `NAME`, or into a ./folder; '*' is the agents found here"}
}

// agentsOf reads --agent, and refuses unknown names. Whether a folder is allowed
// depends on the project, so package ops checks that.
func agentsOf(c *cli.Context) ([]manifest.Agent, error) {
	var agents []manifest.Agent
	for _, name := range c.StringSlice("agent") {
		agent := manifest.Agent(name)
		if _, err := agent.Target(); err != nil && !agent.IsFolder() && agent != ops.DetectedAgents {
			return nil, diag.New(diag.Usage, "%w", err).WithHint("see them all with `skillpm list --agents`, or give a folder such as ./tools/skills")
		}
		agents = append(agents, agent)
	}
	return agents, nil
}

type agentItem struct {
	Name     manifest.Agent   `json:"name"`
	Aliases  []manifest.Agent `json:"aliases,omitempty"`
	Project  string           `json:"project"`
	Personal string           `json:"personal,omitempty"`
	Variable string           `json:"variable,omitempty"`
}

// printAgents prints the table of known agents.
func (s *session) printAgents() {
	var items []agentItem
	var rows [][]string
	for _, t := range manifest.Targets() {
		item := agentItem{Name: t.Agent, Aliases: t.Aliases, Project: t.Folder, Variable: t.Personal.Variable}
		if t.Personal.Path != "" {
			item.Personal = "~/" + t.Personal.Path
		}
		items = append(items, item)
		rows = append(rows, []string{string(t.Agent), item.Project, cmp.Or(item.Personal, "-"), item.Variable, join(t.Aliases)})
	}
	setJSON(s.out, "agents", items)
	s.out.Table([]string{"AGENT", "PROJECT", "PERSONAL", "MOVED BY", "ALSO CALLED"}, rows)
}
