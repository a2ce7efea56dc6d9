package split_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/split"
	"github.com/skillpm/skillpm/pkg/skill"
)

const frontmatter = "---\nname: a\ndescription: Does a thing.\n---\n"

func document(text string) skill.Files {
	return skill.Files{skill.NewFile(skill.FileName, []byte(text), false)}
}

func words(n int) string { return strings.Repeat("word ", n) + "\n\n" }

func edited(t *testing.T, files skill.Files, opts split.Options) map[string]string {
	t.Helper()
	plan, err := split.New(files, opts)
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{}
	for _, e := range plan.Edits {
		texts[e.Path] = string(e.New)
	}
	return texts
}

func TestLinksLeadWhereTheyDid(t *testing.T) {
	const body = `# A

See [one](#notes), [two](#notes-1), [three](#notes-2), [mark](#mark), [top](#one), [the spec][spec] and this.[^n]

## One

### Notes

[x](scripts/x.py "title") ![i](<assets/a b.png>) <img src="./assets/c.png"> [web](https://example.com/a) [u](url)
[up](#a), [self](#notes), [next](SKILL.md#notes-1), [last](#notes-2), [guide] and ` + "`[code](a.md)`" + `.

[spec]: docs/spec.md

[^n]: A note on [guide].

    More in [y](y.md).

---

Two
---

### Notes

<a id="mark"></a>Here.

## Notes

[guide]: references/guide.md#part
`
	want := map[string]string{
		"SKILL.md": frontmatter + `# A

See [one](references/one.md#notes), [two](references/two.md#notes), [three](#notes), [mark](references/two.md#mark), [top](#one), [the spec][spec] and this.[^n]

## One

Read [references/one.md](references/one.md) when a step of the task involves “One”. It covers: Notes.

[spec]: docs/spec.md

[^n]: A note on [guide].

    More in [y](y.md).

---

Two
---

Read [references/two.md](references/two.md) when a step of the task involves “Two”. It covers: Notes.

## Notes

[guide]: references/guide.md#part
`,
		"references/one.md": `## One

### Notes

[x](../scripts/x.py "title") ![i](<../assets/a b.png>) <img src="../assets/c.png"> [web](https://example.com/a) [u](url)
[up](../SKILL.md#a), [self](#notes), [next](two.md#notes), [last](../SKILL.md#notes), [guide] and ` + "`[code](a.md)`" + `.

[spec]: ../docs/spec.md

[^n]: A note on [guide].

    More in [y](../y.md).

[guide]: ../references/guide.md#part
`,
		"references/two.md":   "Two\n---\n\n### Notes\n\n<a id=\"mark\"></a>Here.\n",
		"references/guide.md": "[a](two.md#notes) [b](../SKILL.md#notes) [c](../SKILL.md#a) [d](#notes)\n",
	}
	for _, eol := range []string{"\n", "\r\n"} {
		ends := strings.NewReplacer("\n", eol)
		files := document("\uFEFF" + ends.Replace(frontmatter+body)).
			With(skill.NewFile("references/guide.md", []byte(ends.Replace("[a](../SKILL.md#notes-1) [b](../SKILL.md#notes-2) [c](../SKILL.md#a) [d](#notes)\n")), false))
		got := edited(t, files, split.Options{Limit: 5000, Sections: []string{"one", "4", "3"}})
		for name, text := range want {
			if name == skill.FileName {
				text = "\uFEFF" + text
			}
			if got[name] != ends.Replace(text) {
				t.Errorf("%s with %q:\n%s\nwant:\n%s", name, eol, got[name], text)
			}
		}
	}
}

func TestWhatCannotMove(t *testing.T) {
	for body, reason := range map[string]string{
		"# A\n\n## B\n\nFirst.\n":                                      "opening instructions",
		"Intro.\n## B\n```\nrun $ARGUMENTS\n```\n":                     "$ARGUMENTS",
		"Intro.\n## B\nFix issue $1.\n":                                "$1",
		"Intro.\n## B\nRun `${CLAUDE_SKILL_DIR}/x`.\n":                 "${CLAUDE_SKILL_DIR}",
		"Intro.\n## B\n### C\nNow: !`date`\n":                          "inline shell",
		"Intro.\n\n<gate>\n\n## B\n\nText.\n\n</gate>\n":               "<gate>",
		"Intro.\n## B\n\n<details>\n\n## C\n\n</details>\n":            "<details>",
		"Intro.\n\n```md\n```sh\nx\n```\n## B\ntext\n```\n":            "code block",
		"Intro.\n## B\n```\nnever closed\n":                            "not closed",
		"Intro [x].\n\n[x]: a.md\n## B\n\n[x] again.\n\n[x]: other.md": "two definitions",
	} {
		_, err := split.New(document(frontmatter+body), split.Options{Limit: 5000, Sections: []string{"B"}})
		if err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%q: got %v, want an error about %s", body, err, reason)
		}
	}
}

func TestChoice(t *testing.T) {
	for _, test := range []struct {
		name, body string
		want       []string
	}{
		{"heaviest", "## B\n" + words(300) + "## C\n" + words(500) + "## D\n" + words(300), []string{"C"}},
		{"reference before rules", "## Rules\n" + words(700) + "## Examples\n" + words(400), []string{"Examples"}},
		{"a rule inside", "## B\n" + words(500) + "### Never do this\n" + words(20) + "## C\n" + words(300) + "## D\n" + words(200), []string{"C"}},
		{"a subsection is enough", "## B\n" + words(300) + "### C\n" + words(400) + "### D\n" + words(350), []string{"C"}},
		{"rules if nothing else", "## Rules\n" + words(1100), []string{"Rules"}},
		{"prices are no arguments", "## B\nIt costs $2.50.\n" + words(1100), []string{"B"}},
		{"within the limit", "## B\n" + words(950), nil},
	} {
		plan, err := split.New(document(frontmatter+"# A\n\nIntro.\n\n"+test.body), split.Options{Limit: 1000})
		if err != nil {
			t.Fatal(test.name, err)
		}
		var got []string
		for _, m := range plan.Moves {
			got = append(got, m.Title)
		}
		if !slices.Equal(got, test.want) || plan.After > 1000 {
			t.Errorf("%s: moved %q and left %d tokens, want %q", test.name, got, plan.After, test.want)
		}
	}
}

func TestRefusalSaysWhatStays(t *testing.T) {
	_, err := split.New(document(frontmatter+"Intro.\n## B\n$ARGUMENTS\n"+words(1100)+"## C\n"+words(300)), split.Options{Limit: 1000})
	if e, ok := errors.AsType[*diag.Error](err); !ok || !strings.Contains(e.Details[0], "$ARGUMENTS") {
		t.Errorf("got %v", err)
	}
}

func TestPointersAndNames(t *testing.T) {
	for _, test := range []struct{ body, file, pointer string }{
		{"先读这里的说明。\n## 示例\n一些中文的内容。\n", "references/示例.md", "需要查阅“示例”时，请阅读"},
		{"はじめに読んでください。\n## 例\nこれは例です。\n", "references/例.md", "を読んでください。"},
		{"Intro.\n## 2. Safety rules\nText.\n", "references/safety-rules.md", "before you go on"},
		{"Intro.\n## API\nText.\n", "references/api-2.md", "“API”"},
		{"Intro.\n## Skill\nText.\n", "references/skill-section.md", "“Skill”"},
		{"Intro.\n## `../[x]`\nText.\n", "references/x.md", `“../\[x\]”`},
	} {
		opts := split.Options{Limit: 5000, Sections: []string{"1"}, Taken: []string{"API.md"}}
		got := edited(t, document(frontmatter+test.body), opts)
		if got[test.file] == "" || !strings.Contains(got[skill.FileName], test.pointer) {
			t.Errorf("%q: got %q", test.body, got)
		}
		if again := edited(t, document(got[skill.FileName]), opts); len(again) > 0 {
			t.Errorf("%q: a second run wrote %q", test.body, again)
		}
	}
}

func TestHTMLDestinations(t *testing.T) {
	const before = `<img src=a.png> <img SRC = "a.png" srcset="a.png 1x, b.png 2x"> Write href="c.md" or [d](d.md).`
	const after = `<img src=../a.png> <img SRC = "../a.png" srcset="../a.png 1x, ../b.png 2x"> Write href="c.md" or [d](../d.md).`
	files := document(frontmatter + "# A\n\nStart.\n\n## One\n\n" + before + "\n")
	got := edited(t, files, split.Options{Sections: []string{"One"}})["references/one.md"]
	if got != "## One\n\n"+after+"\n" {
		t.Errorf("got %q", got)
	}
	added := skill.Files{skill.NewFile("references/one.md", []byte(got), false), skill.NewFile("references/two.md", []byte(got+"More.\n"), false)}
	if moved := split.Moved(files, added).Paths(); !slices.Equal(moved, []string{"references/one.md"}) {
		t.Errorf("moved: %v", moved)
	}
}

func TestASecretInATitleIsNotShown(t *testing.T) {
	const secret = "R8nQ2vLx7TzK4mWc9YbH3dFs6JpA5uEgN1oZ"
	plan, err := split.New(document(frontmatter+"# A\n\nStart.\n\n## ghp_"+secret+"\n\nText.\n"), split.Options{Sections: []string{"2"}})
	if err != nil {
		t.Fatal(err)
	}
	if move := plan.Moves[0]; strings.Contains(move.Title, secret) || move.File != "references/ghp.md" {
		t.Errorf("got %+v", move)
	}
}
