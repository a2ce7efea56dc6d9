package project

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/pkg/manifest"
)

// AgentHome returns the folder in which a known agent keeps the user's settings,
// such as ~/.claude. It returns "" if the agent has none of its own.
func AgentHome(agent manifest.Agent) string {
	t, _ := agent.Target()
	shared, _ := manifest.SharedAgent.Target()
	for _, folder := range []manifest.HomeFolder{t.OwnPersonal, t.Personal} {
		if dir := homePath(folder); dir != "" && folder.Path != shared.Personal.Path {
			return filepath.Dir(dir)
		}
	}
	return ""
}

// PersonalFolders lists the folders in which a known agent finds personal skills.
func PersonalFolders(agent manifest.Agent) []string {
	t, _ := agent.Target()
	return slices.DeleteFunc([]string{homePath(t.Personal), homePath(t.OwnPersonal)}, func(dir string) bool { return dir == "" })
}

// Readers lists the agents that load a skill which is linked for those given:
// each of them, and each agent that the user has and that reads the same folder.
func (p *Project) Readers(agents []manifest.Agent) []manifest.Agent {
	readers := slices.Clone(agents)
	for _, t := range manifest.Targets() {
		folders := p.FoldersReadBy(t.Agent)
		if !slices.ContainsFunc(agents, func(a manifest.Agent) bool { return slices.Contains(folders, p.AgentFolder(a)) }) {
			continue
		}
		if _, err := os.Stat(AgentHome(t.Agent)); err == nil {
			readers = manifest.MergeAgents(readers, []manifest.Agent{t.Agent})
		}
	}
	return slices.DeleteFunc(readers, func(a manifest.Agent) bool { return a == manifest.SharedAgent })
}
