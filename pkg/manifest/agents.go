package manifest

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/suggest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An Agent is a target for links: the name of a known agent, or a custom
// folder. A custom folder has a slash in it, as in "./tools/skills". For
// personal skills it may also start with "~/" or be absolute.
type Agent string

// SharedAgent stands for every agent that reads .agents/skills.
const SharedAgent Agent = "agents"

// DefaultAgents returns the agents of a manifest that names none.
func DefaultAgents() []Agent { return []Agent{SharedAgent, "claude"} }

// A Target says where an agent looks for skills.
type Target struct {
	Agent   Agent
	Aliases []Agent // its names in other tools

	// Folder and Personal are where skillpm links, in a project and for personal
	// skills. Either is empty if the agent has no such folder.
	Folder   string
	Personal HomeFolder
	// Own and OwnPersonal are other folders that the agent reads.
	Own         string
	OwnPersonal HomeFolder

	NeedsCopy bool // the agent ignores symlinks
}

// A HomeFolder is a folder of personal skills.
type HomeFolder struct {
	// Path is relative to the home folder. That of a custom folder may be absolute.
	Path string
	// Variable names an environment variable. If it is set, its value takes the
	// place of the home folder and the first element of Path.
	Variable string
	// Former lists earlier names of the first element of Path. The agent still
	// uses one if there is no folder of the present name.
	Former []string
}

// Targets lists the known agents, in order of name.
func Targets() []Target { return slices.Clone(targets) }

// AgentNames lists the name and the aliases of every known agent.
func AgentNames() []string {
	var names []string
	for _, t := range targets {
		names = append(names, string(t.Agent))
		for _, alias := range t.Aliases {
			names = append(names, string(alias))
		}
	}
	return names
}

// IsFolder reports whether a is meant as a custom folder, and not as a name.
func (a Agent) IsFolder() bool { return strings.ContainsAny(string(a), `/\`) }

// Target looks up a name or an alias, or describes a custom folder. The Agent
// of the result is the canonical spelling.
func (a Agent) Target() (Target, error) {
	if a.IsFolder() {
		return customTarget(string(a))
	}
	for _, t := range targets {
		if t.Agent == a || slices.Contains(t.Aliases, a) {
			return t, nil
		}
	}
	return Target{}, fmt.Errorf("unknown agent %q; the nearest known agent is %q", a, suggest.Nearest(string(a), AgentNames())[0])
}

func customTarget(typed string) (Target, error) {
	folder := strings.ReplaceAll(typed, `\`, "/")
	for _, start := range []string{"~/", filepath.VolumeName(folder) + "/"} {
		rest, ok := strings.CutPrefix(folder, start)
		if !ok {
			continue
		}
		rest = path.Clean(rest)
		if err := skill.CheckPath(rest); err != nil {
			return Target{}, fmt.Errorf("%q is not a safe folder for skills: %w", typed, err)
		}
		return Target{Agent: Agent(start + rest), Personal: HomeFolder{Path: strings.TrimPrefix(start, "~/") + rest}}, nil
	}
	folder, err := projectPath(typed)
	if err != nil {
		return Target{}, err
	}
	return Target{Agent: Agent("./" + folder), Folder: folder}, nil
}

// cleanAgents gives each agent its canonical spelling.
func cleanAgents(agents []Agent) error {
	for i, agent := range agents {
		t, err := agent.Target()
		if err != nil {
			return err
		}
		agents[i] = t.Agent
	}
	return nil
}

// AllAgents lists the project's agents, and then those that only entries name.
func (m *Manifest) AllAgents() []Agent {
	all := slices.Clone(m.Agents)
	for _, name := range m.Names() {
		all = MergeAgents(all, m.Skills[name].Agents)
	}
	return all
}

// MergeAgents returns a new list of agents, followed by those of more that it lacks.
func MergeAgents(agents, more []Agent) []Agent {
	all := slices.Clone(agents)
	for _, agent := range more {
		if !slices.Contains(all, agent) {
			all = append(all, agent)
		}
	}
	return all
}
