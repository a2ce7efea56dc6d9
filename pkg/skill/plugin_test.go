package skill_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/skill"
)

const marketplaceFile = ".claude-plugin/marketplace.json"

// plugin returns a plugin with the given manifest, and pairs of path and text.
func plugin(manifest string, files ...string) tree {
	tr := tree{".claude-plugin/plugin.json": manifest}
	for i := 0; i < len(files); i += 2 {
		tr[files[i]] = files[i+1]
	}
	return tr
}

func TestPluginCapabilities(t *testing.T) {
	const monitors, hooks, shell = `[{"name": "m", "command": "date"}]`, `{"hooks": {"Stop": 1}}`, "Now: !`date`"
	for want, trees := range map[string][]tree{
		"[]": {
			plugin(`{"name": "a", "version": "1", "author": {"name": "b"}, "category": "c", "skills": ["./"], "experimental": {}}`,
				"README.md", shell, "LICENSE", "", "references/a.md", shell, "assets/a.json", "{}", "notes/a.md", "Text", skill.PolicyFile, "a: b"),
			plugin(`{"commands": ["./prompts"]}`, "prompts/a.md", "---\ndescription: a\n---\nText", "agents/b.md", "---\nname: b\ntools: Read\n---\n"),
			plugin("{}", "commands/git/a.md", "---\nallowed-tools: Read\n---\n"),
			plugin("{}", marketplaceFile, `{"name": "m", "owner": {}, "plugins": [{"name": "a", "source": "./"}]}`),
			plugin("{}", ".codex-plugin/plugin.json", `{"name": "a"}`),
			{"monitors/monitors.json": monitors, "settings.json": "{}", "commands/git/go.md": shell},
			{"examples/p/.claude-plugin/plugin.json": "{}", "settings.json": "{}"},
		},
		"[plugin]": {
			plugin(`{"experimental": {"monitors": ` + monitors + `}}`),
			plugin(`{"future": true}`), plugin(`{"Name": "a"}`), plugin(`{"settings": {"agent": "a"}}`), plugin(`{"dependencies": ["b"]}`),
			plugin(`{"commands": {"a": {"content": "x"}}}`), plugin(`{"skills": "../other"}`), plugin(`{"agents": ["./a.md", 1]}`),
			plugin("{}", "monitors/monitors.json", monitors), plugin("{}", "Monitors/Monitors.JSON", monitors),
			plugin("{}", "settings.json", "{}"), plugin("{}", "future/config.toml", ""), plugin("{}", ".claude-plugin/more.json", "{}"),
			plugin("{}", "bin/git", "x"), plugin("{}", "bin/license", "x"), plugin("{}", "output-styles/a.md", "x"),
			plugin("{}", "bin/.claude-plugin/plugin.json", "{}", "bin/a.txt", ""),
			plugin("{}", "commands/git/go.md", shell), plugin("{}", "future/a.md", shell),
			plugin("{}", "agents/a/b.md", "---\nhooks: {Stop: x}\n---\n"), plugin("{}", "agents/a.md", "---\nmcpServers: [a]\n---\n"),
			plugin("{}", "commands/a/b.md", strings.Repeat("x", skill.MaxDocumentSize+1)),
			plugin(`{"commands": "./References/"}`, "references/a/b.md", shell), plugin(`{"commands": "."}`, "README.md", shell),
			plugin(`{"agents": "./docs/a.txt"}`, "docs/a.txt", ""),
			plugin("{}", "skills/p/.claude-plugin/plugin.json", "{}", "skills/p/monitors/monitors.json", monitors),
			plugin("{}", ".codex-plugin/plugin.json", hooks),
			{marketplaceFile: `{"plugins": [{"source": "./", "hooks": {"Stop": 1}}]}`},
			{marketplaceFile: `{"plugins": [{"source": {"source": "command", "command": "x"}}]}`},
			{marketplaceFile: `{"plugins": {}}`},
			{marketplaceFile: `{"metadata": {"pluginRoot": "./all"}, "plugins": [{"source": "p"}]}`, "all/p/hooks/hooks.json": hooks},
		},
		"[plugin scripts]": {plugin("{}", "workflows/a.js", ""), plugin("{}", "future/start.sh", "")},
		"[scripts]":        {plugin("{}", "scripts/a.sh", "")},
		// What a lock may already record keeps its name.
		"[hooks]":                {plugin(`{"monitors": ` + monitors + `}`), plugin(`{"hooks": "./h.json"}`, "h.json", hooks)},
		"[hooks scripts]":        {plugin("{}", "hooks/hooks.json", `{"hooks": "stop.sh"}`, "hooks/stop.sh", "")},
		"[hooks plugin scripts]": {plugin("{}", "hooks/hooks.json", `{"hooks": "git.sh"}`, "bin/git.sh", "")},
		"[servers]":              {plugin(`{"mcpServers": ["./assets/s.json"]}`, "assets/s.json", `{"a": {"command": "x"}}`)},
	} {
		for _, tr := range trees {
			if got := fmt.Sprint(tr.inspect(t).Capabilities); got != want {
				t.Errorf("%.200q: got %s, want %s", tr, got, want)
			}
		}
	}
}

func TestApprovalCoversWhatRuns(t *testing.T) {
	base := plugin(`{"version": "1", "workflows": "./src"}`,
		"SKILL.md", "P=aGk=\n\necho $P | base64 -d | sh\nbase64 -d blob.txt | sh\n", "assets/blob.txt", "aGk=",
		"monitors/monitors.json", `[{"command": "scripts/watch.sh"}]`, "scripts/watch.sh", "date",
		"scripts/other.sh", "date", "src/flow.js", "one", "README.md", "one")
	for i := range 10 {
		base[fmt.Sprint("bin/tool", i)] = "one"
	}
	ids := func(tr tree) (all []string) {
		for _, trigger := range tr.inspect(t).Triggers {
			all = append(all, trigger.ID)
		}
		return all
	}
	for file, asksAgain := range map[string]bool{
		"SKILL.md": true, "assets/blob.txt": true, "monitors/monitors.json": true, "scripts/watch.sh": true, "src/flow.js": true,
		"bin/tool9": true, "scripts/other.sh": false, "README.md": false, ".claude-plugin/plugin.json": false,
	} {
		edited := maps.Clone(base)
		edited[file] = " " + base[file]
		if changed := fmt.Sprint(ids(base)) != fmt.Sprint(ids(edited)); changed != asksAgain {
			t.Errorf("editing %s: asks again: %v, want %v", file, changed, asksAgain)
		}
	}
}

func TestPolicyFile(t *testing.T) {
	for text, want := range map[string]bool{
		"policy:\n  allow_implicit_invocation: false\n":                                      true,
		"\uFEFF---\r\npolicy: {allow_implicit_invocation: False}\r\n":                        true,
		"interface:\n  title: Does: this\npolicy:\n  allow_implicit_invocation: false # a\n": true,
		"policy:\n  allow_implicit_invocation: true\n":                                       false,
		"allow_implicit_invocation: false\n":                                                 false,
		"[":                                                                                  false,
	} {
		tr := front("name: a")
		tr[skill.PolicyFile] = text
		if d, err := tr.files().Document(); err != nil || d.DisableModelInvocation != want {
			t.Errorf("%q: got %+v, %v; want %v", text, d, err, want)
		}
	}
}
