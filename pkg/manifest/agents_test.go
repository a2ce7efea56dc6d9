package manifest

import (
	"slices"
	"testing"
)

func TestAgentNamesAreDistinct(t *testing.T) {
	names := AgentNames()
	if distinct := slices.Compact(slices.Sorted(slices.Values(names))); len(distinct) != len(names) {
		t.Errorf("%d names, of which %d are distinct", len(names), len(distinct))
	}
}

// Moving one of these folders would leave existing projects out of date.
func TestReleasedAgentsKeepTheirFolders(t *testing.T) {
	for folder, agents := range map[string][]Agent{
		".agents/skills": {"agents", "amp", "cline", "codex", "copilot", "cursor", "gemini", "goose", "opencode", "qwen", "vscode", "windsurf"},
		".claude/skills": {"claude"},
		".kiro/skills":   {"kiro"},
		".trae/skills":   {"trae"},
	} {
		for _, agent := range agents {
			if got, err := agent.Target(); err != nil || got.Agent != agent || got.Folder != folder || got.Personal.Path != folder {
				t.Errorf("%s: got %+v, %v; want %s", agent, got, err, folder)
			}
		}
	}
}

func TestCustomFolders(t *testing.T) {
	for typed, want := range map[Agent]Agent{
		"tools/skills/": "./tools/skills", `.\tools\skills`: "./tools/skills", "./bot": "./bot", "~/a//b": "~/a/b", "/opt/a/../b": "/opt/b",
		"./": "", "../x": "", "./.GIT/x": "", "~/": "", "~/../x": "", "/": "", "/a/.git": "", "./skills.json": "",
	} {
		if got, err := typed.Target(); got.Agent != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", typed, got.Agent, err, want)
		}
	}
}
