package cli

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// sectionWith describes an update that has text wherever upstream can put any.
func sectionWith(t *testing.T, text, before, after string) section {
	t.Helper()
	u := ops.Updated{
		Name:    text,
		Old:     &lockfile.Entry{Source: "acme/skills", Version: text, Path: text, Tag: text, Commit: "a"},
		New:     &lockfile.Entry{Source: "acme/skills", Version: text, Path: text, Tag: text, Commit: "b", License: text},
		Before:  skill.Files{skill.NewFile(skill.FileName, []byte(before), false)},
		After:   skill.Files{skill.NewFile(skill.FileName, []byte(after), false)},
		Changes: []patch.Change{{Path: text, Kind: patch.Added}},
	}
	log := source.Log{Commits: []source.Commit{{ID: "0123456789", Subject: text}}, Err: errors.New(text)}
	s, err := describeUpdate(u, updateItems([]ops.Updated{u})[0], log, false)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// outsideCode renders a body as GitHub would, and drops whatever is code.
func outsideCode(t *testing.T, body string) string {
	t.Helper()
	var page bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(body), &page); err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(`<code[^>]*>[^<]*</code>`).ReplaceAllString(page.String(), "")
}

func TestUpstreamTextIsInert(t *testing.T) {
	const live = " @all Fixes #1 [a](https://x.example) ![b](https://x.example/b.png) <img src=x> www.x.example "
	bodyWith := func(text string) string {
		return layOutBody([]section{sectionWith(t, text, text+"\nold\n"+text+"\n", text+"\nnew"+text+"\n"+text+"\n")}, "")
	}
	shape := func(body string) string { return outsideCode(t, body) }
	want := shape(bodyWith("plain"))
	for _, escape := range []string{
		"", "`", "``", "```", "````", "~~~", "\\`", "\\", strings.Repeat("`", 31), strings.Repeat("`", 32), strings.Repeat("`", 300),
		"\n\n</details>\n\n", "</code></pre>", "<!--", "\r```\r", "\n```\n", "\u2028", "\u202e", "\u200b", "\x00", "\x1b[2J", "\xff", "\n::error::x", "##[error]",
	} {
		body := bodyWith(escape + live + escape)
		if got := shape(body); got != want {
			t.Errorf("%q changes the page to\n%s", escape, got)
		}
		if printable.Text(body) != body || strings.Contains(body, "\u200b") || strings.Contains(body, strings.Repeat("`", maxFence+1)) || strings.Contains(body, "##[") {
			t.Errorf("%q is not escaped in\n%s", escape, body)
		}
	}
}

func TestBodyIsBounded(t *testing.T) {
	long := strings.Repeat("A line of instructions that goes on for a while.\n", 3000)
	for _, c := range []struct {
		skills       int
		after, wants string
	}{
		{1, "deploy --force --skip-tests\n", `(?s)\A## Skill updates\n\n###.*\+deploy --force --skip-tests`},
		{1, "\x00deploy --force --skip-tests\n", `\+\\x00deploy --force --skip-tests`},
		{1, strings.Repeat("語", 90_000) + "\n--skip-tests\n", `(?s)shortens 1 diff.*part of 1 changed line\..*\+--skip-tests`},
		{20, long, `shortens 20 diffs\.`},
		{200, long[:5000], `shortens \d+ diffs, only names \d+ changes\.`},
		{10_000, "new\n", `leaves out [\d,]+ changes \(0 with a warning\)`},
	} {
		template := sectionWith(t, "plain", "old\n", c.after)
		sections := make([]section, c.skills)
		for i := range sections {
			sections[i] = section{title: codeSpan(fmt.Sprint("skill-", i)), facts: template.facts, file: template.file, diff: template.diff}
		}
		sections[c.skills-1].alerts = []string{"**Capabilities gained: hooks**"}
		body := layOutBody(sections, "")
		if len(body) > maxBody || !regexp.MustCompile(c.wants).MatchString(body) || !strings.Contains(body, "gained: hooks") {
			t.Errorf("%d skills: the body has %d bytes, and starts\n%.600s", c.skills, len(body), body)
		}
		if page := outsideCode(t, body); strings.Count(page, "<details>") != strings.Count(page, "</details>") {
			t.Errorf("%d skills: a fold is not closed", c.skills)
		}
	}
}
