package ops

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// DetectedAgents may be given in place of an agent. It stands for the default
// agents, and those that seem to be in use on this machine.
const DetectedAgents manifest.Agent = "*"

// resolveAgents turns agents as the user typed them into those that the
// manifest will hold, and makes their folders writable. Call it before loadLock.
func (w *Workspace) resolveAgents(typed []manifest.Agent) (agents []manifest.Agent, _ error) {
	for _, agent := range typed {
		if agent == DetectedAgents {
			continue
		}
		if agent.IsFolder() {
			agent = w.customFolder(string(agent))
		}
		if err := w.CheckAgent(agent); err != nil {
			return nil, diag.New(diag.Usage, "%w", err).WithHint("see the agents and their folders with `skillpm list --agents`")
		}
		if folder := w.AgentFolder(agent); w.LeadsOutside(folder) {
			return nil, w.errLeadsOutside(folder)
		}
		t, _ := agent.Target()
		agents = manifest.MergeAgents(agents, []manifest.Agent{t.Agent})
	}
	if slices.Contains(typed, DetectedAgents) {
		agents = manifest.MergeAgents(agents, manifest.DefaultAgents())
		for _, agent := range w.DetectAgents() {
			if !slices.Contains(w.agentFolders(agents), w.AgentFolder(agent)) {
				agents = append(agents, agent)
			}
		}
		w.ui.Notef("The default agents and those found here are: %s.", joinAgents(agents))
	}
	return agents, w.AllowAgents(agents)
}

// customFolder rewrites a folder that is relative to where the user is, so that
// it means the same from anywhere, and on another machine.
func (w *Workspace) customFolder(typed string) manifest.Agent {
	abs := manifest.Location(strings.ReplaceAll(typed, `\`, "/")).Abs(paths.Real(w.dir))
	start, base := "./", w.Root
	if w.Personal {
		start = "~/"
		base, _ = os.UserHomeDir() // FindPersonal has checked it
	}
	for _, folder := range []string{abs, paths.Real(abs)} {
		if rel, ok := paths.Below(base, folder); ok {
			return manifest.Agent(start + rel)
		}
	}
	return manifest.Agent(filepath.ToSlash(abs))
}

// withAgents returns the manifest's agents with more added, or nil if there are
// no more. In a new project they replace the defaults.
func (w *Workspace) withAgents(more []manifest.Agent) []manifest.Agent {
	if !w.HasManifest() || len(more) == 0 {
		return more
	}
	return manifest.MergeAgents(w.Manifest.Agents, more)
}

func (w *Workspace) agentFolders(agents []manifest.Agent) (folders []string) {
	for _, agent := range agents {
		folders = append(folders, w.AgentFolder(agent))
	}
	return folders
}

// linkedAgents describes the agents' folders that skillpm fills. It leaves out
// those that lead out of the project.
func (w *Workspace) linkedAgents(m *manifest.Manifest) (agents []install.Agent) {
	for _, name := range m.AllAgents() {
		agent := install.Agent{Folder: w.AgentFolder(name), Link: m.Link, OnRequest: !slices.Contains(m.Agents, name)}
		if t, _ := name.Target(); t.NeedsCopy {
			agent.Link = manifest.Copy
		}
		if !w.LeadsOutside(agent.Folder) {
			agents = append(agents, agent)
		}
	}
	return agents
}

// outsideWarnings names the folders that linkedAgents leaves out.
func (w *Workspace) outsideWarnings(m *manifest.Manifest) (warnings diag.Errors) {
	for _, folder := range distinct(w.agentFolders(m.AllAgents())) {
		if w.LeadsOutside(folder) {
			warnings = append(warnings, w.errLeadsOutside(folder))
		}
	}
	return warnings
}

func (w *Workspace) errLeadsOutside(folder string) *diag.Error {
	return diag.New(diag.UnsafePath, "%s leads outside the project, to %s, so skillpm links no skills there", folder, paths.Real(filepath.Join(w.Root, folder))).
		WithHint("agents load whatever is in that folder; to give them this project's skills, replace the symlink with a real folder")
}

func joinAgents(agents []manifest.Agent) string {
	names := make([]string, len(agents))
	for i, agent := range agents {
		names[i] = string(agent)
	}
	return strings.Join(names, ", ")
}
