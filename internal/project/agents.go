package project

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// AgentFolder returns the folder that holds an agent's links, relative to Root.
// It returns "" for an agent that CheckAgent refuses.
func (p *Project) AgentFolder(agent manifest.Agent) string {
	t, _ := agent.Target()
	if isRelative := agent.IsFolder() && t.Folder != ""; isRelative || !p.Personal {
		return t.Folder
	}
	return p.fromRoot(t.Personal)
}

// FoldersReadBy lists the folders that an agent loads skills from, relative to Root.
func (p *Project) FoldersReadBy(agent manifest.Agent) []string {
	t, _ := agent.Target()
	own := t.Own
	if p.Personal {
		own = p.fromRoot(t.OwnPersonal)
	}
	return slices.DeleteFunc([]string{p.AgentFolder(agent), own}, func(folder string) bool { return folder == "" })
}

// CheckAgent returns an error if the agent has no folder in this project.
func (p *Project) CheckAgent(agent manifest.Agent) error {
	switch t, err := agent.Target(); {
	case err != nil, p.AgentFolder(agent) != "":
		return err
	case !p.Personal:
		return fmt.Errorf("the folder %q is outside the project, which only personal skills (-g) allow", agent)
	case t.Personal.Path == "":
		return fmt.Errorf("the agent %s has no folder for personal skills, so it works only in a project", agent)
	}
	return fmt.Errorf("the folder of %s is not on the same drive as %s", agent, p.Root)
}

// LeadsOutside reports whether a symlink takes an agent's folder out of the
// project. A symlink into a .git folder does not count: using that is an error.
func (p *Project) LeadsOutside(folder string) bool {
	if p.Personal {
		return false
	}
	target := paths.Real(filepath.Join(p.Root, folder))
	return !paths.Contains(p.Root, target) && !slices.Contains(strings.Split(skill.Fold(filepath.ToSlash(target)), "/"), ".git")
}

// DetectAgents lists the agents that seem to be in use: the folder above their
// skills exists, in the project or in the home folder.
func (p *Project) DetectAgents() (found []manifest.Agent) {
	hasParent := func(folder string) bool {
		info, err := os.Stat(filepath.Dir(folder))
		return folder != "" && err == nil && info.IsDir()
	}
	for _, t := range manifest.Targets() {
		inProject := !p.Personal && IsAgentsOnly(t.Folder) && hasParent(filepath.Join(p.Root, t.Folder))
		if p.CheckAgent(t.Agent) == nil && (inProject || hasParent(homePath(t.Personal))) {
			found = append(found, t.Agent)
		}
	}
	return found
}

// IsAgentsOnly reports whether a known agent's folder has a name that only
// agents use. Any project may have a folder such as skills or data/skills.
func IsAgentsOnly(folder string) bool { return strings.HasPrefix(folder, ".") }

func (p *Project) fromRoot(folder manifest.HomeFolder) string {
	rel, _ := filepath.Rel(p.Root, homePath(folder)) // "" if there is no such folder
	return filepath.ToSlash(rel)
}

// homePath returns the absolute path of a folder of personal skills, or "".
func homePath(folder manifest.HomeFolder) string {
	if folder.Path == "" || filepath.IsAbs(folder.Path) {
		return filepath.FromSlash(folder.Path)
	}
	first, rest, _ := strings.Cut(folder.Path, "/")
	if dir := strings.TrimSpace(os.Getenv(folder.Variable)); dir != "" {
		abs, _ := filepath.Abs(dir) // it fails only if there is no current folder
		return filepath.Join(abs, rest)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	if len(folder.Former) > 0 {
		for _, name := range append([]string{first}, folder.Former...) {
			if _, err := os.Stat(filepath.Join(home, name)); err == nil {
				return filepath.Join(home, name, rest)
			}
		}
	}
	return filepath.Join(home, folder.Path)
}
