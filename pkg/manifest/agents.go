package manifest

import (
	"fmt"
	"slices"

	"github.com/skillpm/skillpm/internal/text/suggest"
)

// An Agent is a target for links, by the name that the manifest uses.
type Agent string

// A Target is where an agent looks for skills, relative to the project or,
// for personal skills, to the home folder.
type Target struct {
	Agent     Agent
	Folder    string // where skillpm links
	Own       string // another folder that only this agent reads
	NeedsCopy bool   // the agent ignores symlinks
}

// Targets lists the known agents. An agent that reads the shared folder gets no
// links of its own, or it would see each skill twice.
func Targets() []Target {
	const shared = ".agents/skills"
	return []Target{
		{Agent: "agents", Folder: shared},
		{Agent: "amp", Folder: shared},
		{Agent: "claude", Folder: ".claude/skills"},
		{Agent: "cline", Folder: shared, Own: ".cline/skills"},
		{Agent: "codex", Folder: shared, Own: ".codex/skills"},
		{Agent: "copilot", Folder: shared, Own: ".github/skills"},
		{Agent: "cursor", Folder: shared, Own: ".cursor/skills"},
		{Agent: "gemini", Folder: shared, Own: ".gemini/skills"},
		{Agent: "goose", Folder: shared, Own: ".goose/skills"},
		{Agent: "kiro", Folder: ".kiro/skills", NeedsCopy: true},
		{Agent: "opencode", Folder: shared, Own: ".opencode/skills"},
		{Agent: "qwen", Folder: shared, Own: ".qwen/skills"},
		{Agent: "trae", Folder: ".trae/skills"},
		{Agent: "vscode", Folder: shared},
		{Agent: "windsurf", Folder: shared, Own: ".windsurf/skills"},
	}
}

// Target looks the agent up in Targets.
func (a Agent) Target() (Target, error) {
	targets := Targets()
	if i := slices.IndexFunc(targets, func(t Target) bool { return t.Agent == a }); i >= 0 {
		return targets[i], nil
	}
	var names []string
	for _, t := range targets {
		names = append(names, string(t.Agent))
	}
	nearest := suggest.Nearest(string(a), names)[0]
	if i := slices.IndexFunc(names, func(name string) bool { return len(a) > len(name) && string(a[:len(name)]) == name }); i >= 0 {
		nearest = names[i] // claude-code, gemini-cli
	}
	return Target{}, fmt.Errorf("unknown agent %q; the nearest known agent is %q", a, nearest)
}
