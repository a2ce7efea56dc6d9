package skill_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/skill"
)

type tree map[string]string

func (tr tree) files() skill.Files {
	var files skill.Files
	for name, text := range tr {
		files = append(files, skill.NewFile(name, []byte(text), false))
	}
	files.Sort()
	return files
}

func (tr tree) inspect(t *testing.T) skill.Inspection {
	t.Helper()
	in, err := tr.files().Inspect()
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func inTags(text string) string { return strings.Map(func(r rune) rune { return r + 0xE0000 }, text) }

func front(block string) tree { return tree{"SKILL.md": "---\n" + block + "\n---\nBody\n"} }

func TestCapabilities(t *testing.T) {
	const hook, plugin = "{Stop: [{command: x}]}", ".claude-plugin/plugin.json"
	scotland := "\U0001F3F4" + inTags("gbsct\x7f")
	for want, trees := range map[string][]tree{
		"[]": {
			front("name: a"), front("hooks: {}"), front("metadata:\n  hooks: x"), front("description: |\n  hooks: x"),
			{"SKILL.md": "Use `!` or wow!`x`"}, {"notes.md": " !`x`"},
			{"SKILL.md": scotland + " 👩\u200d💻 \u200fשלום \u2067عربي\u2069"},
			{"a.png": "\x00" + inTags("x")},
			{plugin: `{"name": "a", "hooks": {}}`}, {"hooks/hooks.json": `{"hooks": {"a": 1}}`}, {".mcp.json": `{"mcpServers": {}}`},
		},
		"[scripts]":       {{"a.py": ""}, {"bin/a": "#!/bin/sh"}},
		"[allowed-tools]": {front("allowed-tools: Bash"), front("allowed-tools: [Read]")},
		"[inline-shell]": {
			{"SKILL.md": "!`date`"}, {"SKILL.md": "```\nSee\u00a0!`date`\n```"}, {"SKILL.md": "```!\ndate\n```"},
			{"deep/Skill.MD": "\x00 !`date`"}, {plugin: "{}", "commands/a.md": "!`date`"},
		},
		"[hooks]": {
			front("hooks: " + hook), front("a: b: c\nhooks: " + hook), front("hooks: " + hook + "\nhooks: {}"),
			front("x: &x {hooks: " + hook + "}\n<<: *x"), front(`"\x68ooks": ` + hook), front("@broken\nhooks: " + hook),
			front("a: b\n...\nhooks: " + hook), {"sub/SKILL.md": front("hooks: " + hook)["SKILL.md"]},
			{plugin: `{"hooks": "./h.json"}`}, {plugin: `{"hooks": {},}`}, {"p/.Claude-Plugin/Plugin.json": "{}", "p/hooks/hooks.json": `{"hooks": {"a": 1}}`},
		},
		"[servers]": {{".mcp.json": "\uFEFF" + `{"mcpServers": {"a": {}}}`}, {"MCP.json": `{"a": {"command": "x"}}`}, {plugin: `{"mcpServers": {"a": {}}}`}},
		"[hidden-unicode]": {
			{"SKILL.md": inTags("hi")}, {"a.md": "\x00" + inTags("hi")}, {"a.csv": "a\u202Eb"}, {"a.md": "שלום \u202E"}, {"a.c": "/* \u2066 */"},
			{"a.md": "\U0001F3F4" + inTags("rm\x7f")}, {"a.md": scotland + inTags("x")},
			{"a.txt": strings.Repeat("x", 64<<10-2) + inTags("x")},
		},
	} {
		for _, tr := range trees {
			if got := fmt.Sprint(tr.inspect(t).Capabilities); got != want {
				t.Errorf("%+.200q: got %s, want %s", tr, got, want)
			}
		}
	}
}

func TestHiddenTextIsDecoded(t *testing.T) {
	got := tree{"a.md": strings.Repeat("a line\n", 20_000) + "é " + inTags("hello")}.inspect(t).Triggers
	if len(got) != 1 || got[0].Line != 20_001 || got[0].Column != 3 || !strings.Contains(got[0].Text, `"hello"`) {
		t.Errorf("got %+v", got)
	}
}

func TestTriggerIDs(t *testing.T) {
	base := tree{
		"SKILL.md":          "---\nhooks:\n  Stop: [{command: ./scripts/stop.sh}]\n---\nNow: !`date`\n" + inTags("hi"),
		"scripts/stop.sh":   "python -m helper # see SKILL.md\n",
		"scripts/helper.py": "print(1)\n",
		"scripts/other.sh":  "echo 1\n",
		".mcp.json":         `{"mcpServers": {"a": {"command": "node", "args": ["${ROOT}/my server.js"]}}}`,
		"my server.js":      "one",
	}
	ids := func(tr tree) map[skill.Capability]string {
		found := map[skill.Capability]string{}
		for _, trigger := range tr.inspect(t).Triggers {
			found[trigger.Capability] = trigger.ID
		}
		return found
	}
	for _, c := range []struct {
		file, old, with string
		changes         skill.Capability
	}{
		{"SKILL.md", "\n", "\r\n", ""},
		{"SKILL.md", "---\n", "---\n\n# moved\n", ""},
		{"scripts/stop.sh", "\n", "\r\n", ""},
		{"scripts/other.sh", "1", "2", ""},
		{".mcp.json", ": ", ":\n", ""},
		{"SKILL.md", "date", "id", skill.InlineShell},
		{"SKILL.md", "Stop", "Start", skill.Hooks},
		{"SKILL.md", inTags("i"), inTags("o"), skill.HiddenUnicode},
		{"scripts/stop.sh", "python", "python3", skill.Hooks},
		{"scripts/helper.py", "1", "2", skill.Hooks},
		{".mcp.json", "node", "deno", skill.Servers},
		{"my server.js", "one", "two", skill.Servers},
	} {
		edited := maps.Clone(base)
		edited[c.file] = strings.ReplaceAll(base[c.file], c.old, c.with)
		before, after := ids(base), ids(edited)
		for _, kind := range []skill.Capability{skill.InlineShell, skill.Hooks, skill.Servers, skill.HiddenUnicode} {
			if changed := before[kind] != after[kind]; changed != (kind == c.changes) {
				t.Errorf("%q for %q in %s: %s changed: %v", c.with, c.old, c.file, kind, changed)
			}
		}
	}
}

func TestPrintableKeepsFlags(t *testing.T) {
	wales := "\U0001F3F4" + inTags("gbwls\x7f")
	if got, want := printable.Line(wales+inTags("a")), wales+`\U000e0061`; got != want {
		t.Errorf("got %+q, want %+q", got, want)
	}
}

func TestLinkedSiblings(t *testing.T) {
	got, err := tree{
		"SKILL.md": "[a](../one/SKILL.md#x) `cat ../two/x.md` [r][ref] [no](../README.md) [no](../../far/x) ../prose/x\n\n" +
			"```\n[no](../fenced/x)\n```\n[ref]: ../three/\n",
		"references/a.md": "[no](../scripts/x.sh) [b](../../four/x.md) [again](../../one/y.md)",
	}.files().LinkedSiblings()
	if want := []string{"four", "one", "three", "two"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestReadFolder(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"secret", "s/SKILL.md", "s/a/b", "s/a.md", "s/.git/config", "s/a/__pycache__/c"} {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"in": "a.md", "out": "../secret", "dir": "a", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(dir, "s", link)); err != nil {
			t.Skip(err)
		}
	}
	root, err := os.OpenRoot(filepath.Join(dir, "s"))
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	files, err := skill.ReadFolder(root.FS())
	if want := []string{"SKILL.md", "a.md", "a/b", "in"}; err != nil || !slices.Equal(files.Paths(), want) {
		t.Errorf("got %q, %v; want %q", files.Paths(), err, want)
	}
}

func BenchmarkInspect(b *testing.B) {
	text := strings.Repeat("A line of ordinary prose — with a dash and `code` in it.\n", 20_000)
	files := tree{"SKILL.md": "---\nname: a\ndescription: b\n---\n" + text[:7000], "references/a.md": text}.files()
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := files.Inspect(); err != nil {
			b.Fatal(err)
		}
	}
}
