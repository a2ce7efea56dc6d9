package catalog_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/skillpm/skillpm/pkg/catalog"
)

func TestMatch(t *testing.T) {
	folder := described(map[string]string{
		"pdf":         "Fills in forms and merges documents.",
		"debugging":   "Use when a test fails or the program behaves in an unexpected way.",
		"WeatherTool": "Tells you what tomorrow brings.",
		"nginx":       "Writes the configuration of a web server.",
		"find-skills": "Looks for more.",
		"code-review": "在合并之前审查代码，并给出修改建议。",
		"slides":      "制作演示文稿。",
	})
	folder["oncall/SKILL.md"] = file("---\ndescription: A runbook.\nwhen_to_use: When the pager rings.\n---\n")
	c := open(folder)
	for task, want := range map[string]string{
		"merging these PDFs":       "pdf",
		"split my PDFs":            "pdf",
		"ＰＤＦ":                      "pdf",
		"把这份PDF转成图片":               "pdf",
		"Why are my tests failing": "debugging",
		"the weather in Oslo":      "WeatherTool",
		"fix the config":           "nginx",
		"find skills":              "find-skills",
		"my pager rang":            "oncall",
		"帮我审查一下这段代码":               "code-review",

		"":                                     "",
		"?!":                                   "",
		"could you please help me with this":   "",
		"show me a good way to bake sourdough": "",
		"今天的晚饭吃什么":                             "",
		"book flights, hotels, museums, dinners and trains in Rome, Milan and Venice with a web agency": "",
	} {
		got := ""
		if matches := c.Match(task); len(matches) > 0 && (want != "" || !matches[0].Doubtful) {
			got = matches[0].Name
		}
		if got != want {
			t.Errorf("%q matched %q, want %q", task, got, want)
		}
	}
}

func TestOnlySkillCanMatch(t *testing.T) {
	if matches := open(described(map[string]string{"pdf": "Fills in forms."})).Match("a form"); len(matches) != 1 || matches[0].Score <= 0 {
		t.Errorf("got %+v", matches)
	}
}

func invoiceSkills() *catalog.Catalog {
	return open(fstest.MapFS{
		"invoice-export/SKILL.md": document("Exports invoices to a ledger.", "# Long\n"+strings.Repeat("Step. ", 300)+"\n## End\nDone."),
		"invoice-print/SKILL.md":  document("Exports invoices to paper.", "Print it."),
		"photos/SKILL.md":         document("Crops, rotates, tags and exports photos from a camera.", "Crop it."),
		"music/SKILL.md":          document("Plays songs.", "Play it."),
	})
}

func TestListMatches(t *testing.T) {
	c := invoiceSkills()
	wantText(t, must(c.ListMatches("export invoices", catalog.MatchOptions{})), "\tExports invoices to a ledger.\ninvoice-print\t", "\nphotos\t")
	wantNoText(t, must(c.ListMatches("export invoices", catalog.MatchOptions{Limit: 2})), "photos")
}

func TestLoadMatches(t *testing.T) {
	c := invoiceSkills()
	all := must(c.LoadMatches("export invoices", catalog.MatchOptions{}))
	wantText(t, all, "Done.\n\nSkill: invoice-print\n", "Print it.")
	wantNoText(t, all, "Crop it.")

	tight := must(c.LoadMatches("export invoices", catalog.MatchOptions{Budget: 150}))
	wantText(t, tight, "[2] End", "Print it.")
	wantNoText(t, tight, "Step.")

	if text := must(c.LoadMatches("bake bread", catalog.MatchOptions{Budget: 1})); text != "" {
		t.Errorf("got %q for a task that nothing fits", text)
	}
}

func TestMatchesMeetEveryBudget(t *testing.T) {
	c := invoiceSkills()
	for _, write := range []func(string, catalog.MatchOptions) (string, error){c.ListMatches, c.LoadMatches} {
		for _, format := range []catalog.Format{catalog.Markdown, catalog.JSON} {
			for budget := 1; budget < 800; budget += 11 {
				text := wantWithin(t, budget, func(budget int) (string, error) {
					return write("export invoices", catalog.MatchOptions{Format: format, Budget: budget})
				})
				wantText(t, text, "invoice-")
			}
		}
	}
}
