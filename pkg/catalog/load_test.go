package catalog_test

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/tokens"
)

var guide = "Read this first.\n\n# Guide\n\n## Set `up`\n\n```sh\n# not a heading\n```\n\n### Example\n\nOne.\n\n" +
	"## Run\n\n" + strings.Repeat("Go on. ", 100) + "\n\n### Example\n\nTwo.\x1b[2J"

func guideSkill() *catalog.Catalog {
	return open(fstest.MapFS{
		"guide/SKILL.md":         document("Guides you through setting up and running.", guide),
		"guide/notes.md":         file("\uFEFF---\r\ntitle: Notes\r\n---\r\n# Tips\r\nBe brief.\r\n"),
		"guide/wide.txt":         file("\xff\xfeh\x00i\x00"),
		"guide/example.py":       file("# an example"),
		"guide/scripts/run.py":   file("# a comment\nprint(1)\n"),
		"guide/assets/logo.png":  file("\x89PNG\r\n\x1a\n\x00\x00"),
		"guide/assets/huge.csv":  file(strings.Repeat("1,2\n", 1<<19)),
		"guide/sub/SKILL.md":     document("A part.", "# Part\nInner."),
		"guide/.env":             file("KEY=1"),
		"guide/.git/config":      file("[core]"),
		"guide/__pycache__/x.pc": file("x"),
		"other/SKILL.md":         document("Another.", "No headings."),
	})
}

func TestLoad(t *testing.T) {
	c := guideSkill()
	for _, tt := range []struct {
		opts catalog.LoadOptions
		want string
	}{
		{catalog.LoadOptions{Section: "0"}, "Read this first.\n"},
		{catalog.LoadOptions{Section: "3"}, "### Example\n\nOne.\n"},
		{catalog.LoadOptions{Section: "5"}, "### Example\n\nTwo.\\x1b[2J\n"},
		{catalog.LoadOptions{Section: "## set `UP`"}, "## Set `up`\n\n```sh\n# not a heading\n```\n\n### Example\n\nOne.\n"},
		{catalog.LoadOptions{File: "./notes.md"}, "---\ntitle: Notes\n---\n# Tips\nBe brief.\n"},
		{catalog.LoadOptions{File: "notes.md", Section: "1"}, "# Tips\nBe brief.\n"},
		{catalog.LoadOptions{File: "sub/SKILL.md", Contents: true}, "[1] Part (5 tokens)\n"},
		{catalog.LoadOptions{File: "wide.txt"}, "hi\n"},
		{catalog.LoadOptions{File: "assets/logo.png"}, "skills/guide/assets/logo.png is a binary file of 10 bytes. Use it by its path.\n"},
		{catalog.LoadOptions{File: "assets/huge.csv"}, "skills/guide/assets/huge.csv has 2097152 bytes, too many to show. Use it by its path.\n"},
		{catalog.LoadOptions{File: "scripts/"}, "Skill: guide\nFolder: skills/guide (its paths start here)\n\nScripts, to run rather than read:\n- scripts/run.py\n"},
	} {
		if got, err := c.Load("guide", tt.opts); got != tt.want {
			t.Errorf("%+v gave %q, %v; want %q", tt.opts, got, err, tt.want)
		}
	}
}

func TestInstructionsListFilesWithoutReadingThem(t *testing.T) {
	text := must(guideSkill().Load("guide", catalog.LoadOptions{}))
	wantText(t, text, "Folder: skills/guide ", "Read this first.",
		"needed:\n- assets/huge.csv\n- assets/logo.png\n- example.py\n- notes.md\n- sub/SKILL.md\n- wide.txt\n", "read:\n- scripts/run.py\n")
	wantNoText(t, text, "Be brief", ".env", ".git", "__pycache__", "description:")
}

func TestLongListOfFilesIsCutBeforeTheInstructions(t *testing.T) {
	folder := fstest.MapFS{"big/SKILL.md": document("Big.", "# Big\nThe body."), "big/z.md": file("")}
	for i := range 300 {
		folder[fmt.Sprintf("big/icons/%d.svg", i)] = file("")
	}
	c := open(folder)
	wantText(t, must(c.Load("big", catalog.LoadOptions{})), "- z.md\n", "Files not listed: 201.")
	wantText(t, must(c.Load("big", catalog.LoadOptions{Budget: 100})), "The body.", "- z.md\n")
	if n := strings.Count(must(c.Load("big", catalog.LoadOptions{File: "icons"})), ".svg"); n != 300 {
		t.Errorf("listed %d of 300", n)
	}
}

func TestContentsGiveTheCostOfLoadingEachSection(t *testing.T) {
	c := guideSkill()
	contents := must(c.Load("guide", catalog.LoadOptions{Contents: true}))
	wantText(t, contents, "[0] (opening text) (", "\n[1] Guide (", "\n  [2] Set up (", "\n    [3] Example (")
	rows := regexp.MustCompile(`\[(\d)\].*\((\d+) tokens\)`).FindAllStringSubmatch(contents, -1)
	if len(rows) != 6 {
		t.Fatalf("want 6 sections:\n%s", contents)
	}
	for _, row := range rows {
		if cost := tokens.Count(must(c.Load("guide", catalog.LoadOptions{Section: row[1]}))); strconv.Itoa(cost) != row[2] {
			t.Errorf("%s costs %d", row[0], cost)
		}
	}
}

func TestTextOverBudgetYieldsItsContents(t *testing.T) {
	c := guideSkill()
	whole := must(c.Load("guide", catalog.LoadOptions{Budget: 150}))
	wantText(t, whole, "Over the budget", "[2] Set up", "[5] Example")
	wantNoText(t, whole, "Go on.")
	section := must(c.Load("guide", catalog.LoadOptions{Section: "Run", Budget: 150}))
	wantText(t, section, "\n[4] Run", "\n  [5] Example")
	wantNoText(t, section, "Set up")
}

func TestLoadMeetsEveryBudget(t *testing.T) {
	c := guideSkill()
	for _, format := range []catalog.Format{catalog.Markdown, catalog.JSON} {
		for budget := 1; budget < 520; budget += 13 {
			for _, opts := range []catalog.LoadOptions{{}, {Contents: true}, {Section: "Run"}, {File: "notes.md"}, {File: "."}, {File: "assets/logo.png"}} {
				wantWithin(t, budget, func(budget int) (string, error) {
					opts.Format, opts.Budget = format, budget
					return c.Load("guide", opts)
				})
			}
			wantWithin(t, budget, func(budget int) (string, error) { return c.Describe("guide", format, budget) })
		}
	}
}

func TestLoadSaysWhatExists(t *testing.T) {
	c := guideSkill()
	for _, tt := range []struct {
		name string
		opts catalog.LoadOptions
		want string
	}{
		{"othr", catalog.LoadOptions{}, `no skill named "othr"; nearest first: other, guide`},
		{"guide/sub", catalog.LoadOptions{}, `no skill named "guide/sub"`},
		{"guide", catalog.LoadOptions{Section: "Rum"}, `no section named "Rum"; nearest first: [4] Run, `},
		{"guide", catalog.LoadOptions{Section: "6"}, `no section named "6"`},
		{"guide", catalog.LoadOptions{Section: "#"}, `no section named "#"`},
		{"guide", catalog.LoadOptions{Section: "not a heading"}, "no section named"},
		{"guide", catalog.LoadOptions{Section: "Example"}, "choose by number: [3] Example, [5] Example"},
		{"other", catalog.LoadOptions{Section: "1"}, "there are no sections"},
		{"guide", catalog.LoadOptions{File: "note.md"}, `no file named "note.md"; nearest first: notes.md, `},
	} {
		_, err := c.Load(tt.name, tt.opts)
		if _, ok := errors.AsType[*catalog.NotFoundError](err); !ok {
			t.Fatalf("%s %+v: got %v", tt.name, tt.opts, err)
		}
		wantText(t, err.Error(), tt.want)
	}
	_, err := c.Load("guide", catalog.LoadOptions{File: "scripts/run.py", Contents: true})
	wantText(t, fmt.Sprint(err), "not a Markdown file")
}
