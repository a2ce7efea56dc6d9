package source

import (
	"path"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/plugin"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// listingOf reads a list of paths. PATH=ID gives a content ID, and PATH:AGENT
// puts the skill in a plugin for that agent.
func listingOf(text string) Listing {
	var l Listing
	for word := range strings.FieldsSeq(text) {
		word, agent, isDeclared := strings.Cut(word, ":")
		dir, id, _ := strings.Cut(word, "=")
		l.Skills = append(l.Skills, Skill{Path: dir, Folder: path.Base(dir), Doc: &skill.Document{}, ContentID: ID(id)})
		if isDeclared {
			l.Catalog.Plugins = append(l.Catalog.Plugins, plugin.Plugin{Agent: manifest.Agent(agent), Dir: ".", Skills: []string{dir}})
		}
	}
	return l
}

func TestChoose(t *testing.T) {
	for _, test := range []struct {
		copies string
		agent  manifest.Agent
		want   string // "" for a question
	}{
		{"codex/a kimi/a skills/a", "", "skills/a"},
		{"codex/a kimi/a skills/a", "codex", "codex/a"},
		{"codex/a kimi/a skills/a", "kimi-code-cli", "kimi/a"},
		{"dist/claude-code/a skills/a", "claude", "dist/claude-code/a"},
		{"a a/skills/a:claude", "", "a"},
		{"a a/skills/a:claude", "claude", "a/skills/a"},
		{"codex/a=1 skills/a=1", "codex", "skills/a"},
		{".claude/skills/a .codex/skills/a", "claude", ".claude/skills/a"},
		{".claude/skills/a .codex/skills/a", "", ""},
		{".claude/skills/a=1 .codex/skills/a=1", "", ".claude/skills/a"},
		{".agents/skills/a .claude/skills/a", "", ".agents/skills/a"},
		{"examples/a skills/ops/a", "", "skills/ops/a"},
		{"examples/codex/a lib/x/y/a", "codex", "lib/x/y/a"},
		{"plugin/skills/a .cursor/skills/a", "", "plugin/skills/a"},
		{"plugin/skills/a .cursor/skills/a", "cursor", ".cursor/skills/a"},
		{"plugin/skills/a:claude .cursor/skills/a", "cursor", ".cursor/skills/a"},
		{"plugin/skills/a:cursor .cursor/skills/a", "cursor", "plugin/skills/a"},
		{"plugin/skills/a: .cursor/skills/a", "cursor", "plugin/skills/a"},
		{"plugin/skills/a:claude .claude/skills/a skills/a", "claude", "plugin/skills/a"},
		{"plugin/skills/a:claude skills/a", "cursor", "plugin/skills/a"},
		{"plugin/skills/a:claude .agents/skills/a", "codex", ".agents/skills/a"},
		{"skills/a .agents/skills/a", "codex", "skills/a"},
		{"x/skills/a:claude y/skills/a:claude", "claude", ""},
	} {
		if got, err := listingOf(test.copies).Choose("a", test.agent); got.Path != test.want || (err != nil) != (test.want == "") {
			t.Errorf("%s for %q: got %q, %v; want %q", test.copies, test.agent, got.Path, err, test.want)
		}
	}
}

func TestOffers(t *testing.T) {
	for skills, want := range map[string]string{
		"skills/a skills/test template skills/_template __tests__/b": "a test",
		"skills/a .claude/skills/b skills/.curated/c":                "a c",
		"examples/a .claude/skills/b":                                "b",
		"examples/a examples/b":                                      "a b",
		"skills/a examples/b:claude .claude/skills/c:claude":         "a b c",
		"a a/skills/b a/assets/c":                                    "a b",
	} {
		var got []string
		for _, o := range listingOf(skills).Offers("") {
			if o.Withheld == "" {
				got = append(got, o.Name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", skills, got, want)
		}
	}
}
