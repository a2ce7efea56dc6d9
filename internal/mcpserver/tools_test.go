package mcpserver

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// call returns a tool's text, after "error: " if the tool failed.
func (c *client) call(tool, args string) string {
	result := must(c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)}))
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return "error: " + text
	}
	return text
}

// useSkill returns that tool's description, and then its schema.
func (c *client) useSkill() string {
	tools := must(c.ListTools(c.t.Context(), nil)).Tools
	tool := tools[slices.IndexFunc(tools, func(t *mcp.Tool) bool { return t.Name == "use_skill" })]
	return tool.Description + string(must(json.Marshal(tool.InputSchema)))
}

func TestTools(t *testing.T) {
	c := connect(t, map[string]string{
		"pdf/SKILL.md":    document("pdf", "Fills in forms.", "# PDF\n## Merge\nJoin them.\n## Split\n"+strings.Repeat("Cut. ", 200)),
		"pdf/forms.md":    "# Fields\nName each.\n# Signing\nLast.",
		"git/SKILL.md":    document("git", "Rebases branches.", "Rebase."),
		"manual/SKILL.md": document("manual", "Drops tables.\ndisable-model-invocation: true", "Drop."),
		"broken/SKILL.md": "no frontmatter",
	})
	c.wantText(c.useSkill(), "load it with use_skill", "- git: Rebases branches.\n- pdf: Fills in forms.\n", `"enum":["git","pdf"]`, `"required":["name"]`)

	for _, tt := range []struct{ tool, args, want string }{
		{"use_skill", `{"name": "pdf"}`, "- forms.md\n"},
		{"use_skill", `{"name": "pdf", "section": "Merge"}`, "## Merge\nJoin them.\n"},
		{"use_skill", `{"name": "pdf", "section": 2}`, "## Merge\nJoin them.\n"},
		{"use_skill", `{"name": "pdf", "toc": true}`, "[3] Split ("},
		{"use_skill", `{"name": "pdf", "budget": 200}`, "Over the budget"},
		{"use_skill", `{"name": "pfd"}`, `error: no skill named "pfd"; nearest first: pdf, git`},
		{"use_skill", `{"name": "manual"}`, "error: cannot load manual: only the user"},
		{"use_skill", `{"skill": "pdf"}`, `error: the arguments do not fit the schema of use_skill: json: unknown field "skill"`},
		{"find_skills", `{"query": "rebase my branch"}`, "git\t"},
		{"find_skills", `{"query": "drop the tables"}`, "No skill fits"},
		{"find_skills", `{}`, "error: query is required"},
		{"read_skill_file", `{"name": "pdf", "path": "forms.md", "section": "Signing"}`, "# Signing\nLast.\n"},
		{"read_skill_file", `{"name": "pdf", "path": "../git/SKILL.md"}`, "not a path within the skill's folder"},
		{"read_skill_file", `{"name": "manual", "path": "SKILL.md"}`, "error: cannot load manual"},
		{"read_skill_file", `{"name": "pdf"}`, "error: path is required"},
	} {
		c.wantText(c.call(tt.tool, tt.args), tt.want)
	}

	if len(c.warnings) != 1 {
		t.Fatalf("got %d warnings, want the broken skill named once", len(c.warnings))
	}
	c.wantText((<-c.warnings).Error(), "broken/SKILL.md")
}

func TestChangesAreSeenAtOnce(t *testing.T) {
	c := connect(t, nil)
	c.wantText(c.useSkill(), noIndex)

	c.write("git/SKILL.md", document("git", "Rebases.", "First."))
	c.wantText(c.call("use_skill", `{"name": "git"}`), "First.")
	c.write("git/SKILL.md", document("git", "Bisects.", "Again."))
	c.wantText(c.useSkill(), "- git: Bisects.", `"enum":["git"]`)
	c.wantText(c.call("use_skill", `{"name": "git"}`), "Again.")

	c.check(os.RemoveAll(filepath.Join(c.dir, "git")))
	c.wantText(c.call("use_skill", `{"name": "git"}`), "error: no skill named")
	if resources := must(c.ListResources(t.Context(), nil)).Resources; len(resources) != 0 {
		t.Errorf("still listed: %+v", resources[0])
	}
}

func TestIdleClientIsToldOfANewSkill(t *testing.T) {
	c := connect(t, nil)
	c.write("git/SKILL.md", document("git", "Rebases.", ""))
	select {
	case <-c.toolsChanged:
		c.wantText(c.useSkill(), "- git: Rebases.")
	case <-time.After(time.Minute):
		t.Fatal("no notification")
	}
}
