package skill_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/skill"
)

func mustParse(t *testing.T, text string) *skill.Document {
	t.Helper()
	d, err := skill.Parse([]byte(text))
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return d
}

func TestParseAsPeopleSave(t *testing.T) {
	const clean = "---\nname: no\ndescription: |\n  One\n  ---\n  two\nversion: 1.10\n---\n\n# Body\n---\nend\n"
	for name, c := range map[string]struct {
		text   string
		offset int
	}{
		"clean":           {clean, 0},
		"byte order mark": {"\uFEFF" + clean, 0},
		"CRLF":            {strings.ReplaceAll(clean, "\n", "\r\n"), 0},
		"blank lines":     {"\n \n" + clean, 2},
		"no last newline": {strings.TrimSpace(clean), 0},
		"space on fences": {strings.Replace(strings.Replace(clean, "---", "--- ", 1), "0\n---", "0\n---\t", 1), 0},
	} {
		d := mustParse(t, c.text)
		got := fmt.Sprintf("%q %q %q %q %d %d", d.Name, d.Description, d.Version, d.Body, d.BodyLine-c.offset, d.YAML.Lookup("version").Line-c.offset)
		if want := `"no" "One\n---\ntwo" "1.10" "# Body\n---\nend" 10 7`; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestParseRecovers(t *testing.T) {
	for _, c := range []struct {
		block, key, want string
		line             int
	}{
		{"description: Does this: then that", "description", "Does this: then that", 3},
		{"description: Ends with:", "description", "Ends with:", 3},
		{"description: First\n  Use when: asked", "description", "First Use when: asked", 3},
		{"description:\n  Reads a file\n  Use when: asked", "description", "Reads a file Use when: asked", 4},
		{`description: "Quoted" and C:\dir`, "description", `"Quoted" and C:\dir`, 3},
		{"description: `code` first", "description", "`code` first", 3},
		{"description: @you", "description", "@you", 3},
		{"description: **Bold** start", "description", "**Bold** start", 3},
		{"description: - a dash", "description", "- a dash", 3},
		{"argument-hint: [file] and more", "argument-hint", "[file] and more", 3},
		{"a: &x ok\nb: *x\nc: |\n  d: e: f\nmetadata:\n  note: g: h", "metadata.note", "g: h", 8},
	} {
		d := mustParse(t, "---\nname: x\n"+c.block+"\nlast: one\n---\n")
		if got := d.YAML.Lookup(strings.Split(c.key, ".")...).Value; got != c.want || len(d.Recovered) != 1 || d.Recovered[0].Line != c.line {
			t.Errorf("%q: got %q after %+v, want %q from line %d", c.block, got, d.Recovered, c.want, c.line)
		}
		if got, want := d.YAML.Lookup("last").Line, 4+strings.Count(c.block, "\n"); got != want {
			t.Errorf("%q: the next key is on line %d, want %d", c.block, got, want)
		}
	}
}

func aliasBomb() string {
	text := "---\na0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text + "---\n"
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]error{
		"":                          skill.ErrNoFrontmatter,
		"# Title\n---\na: b\n---\n": skill.ErrNoFrontmatter,
		"\f\n---\na: b\n---\n":      skill.ErrNoFrontmatter,
		"---":                       skill.ErrUnclosed,
		"---\na: b\n  ---\n":        skill.ErrUnclosed,
	} {
		if _, err := skill.Parse([]byte(text)); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
	for text, line := range map[string]int{
		"---\ra: b\r---\r": 1, "---\na: b\nc: \x1b[0m\n---\n": 3, "---\na: b\nc:\u00a0d\n\ne: f\n---\n": 3,
		"---\n- a\n---\n": 2, "\n---\na: b\n\n@c\n---\n": 5,
	} {
		_, err := skill.Parse([]byte(text))
		if e, ok := errors.AsType[*skill.SyntaxError](err); !ok || e.Line != line {
			t.Errorf("%q: got %v, want a syntax error on line %d", text, err, line)
		}
	}
	for name, text := range map[string]string{
		"file":        "---\n---\n" + strings.Repeat("x", skill.MaxDocumentSize),
		"frontmatter": "---\na: " + strings.Repeat("x", skill.MaxFrontmatterSize) + "\n---\n",
		"aliases":     aliasBomb(),
		"cycle":       "---\na: &a {<<: *a}\n---\n",
	} {
		_, err := skill.Parse([]byte(text))
		if _, ok := errors.AsType[*skill.LimitError](err); !ok {
			t.Errorf("%s: got %v, want a limit", name, err)
		}
	}
}

func TestRequires(t *testing.T) {
	d := mustParse(t, `---
requires: [pip-package]
metadata:
  openclaw: {requires: {skills: [shared, style], bins: [gws]}}
  skillpm-requires: "style, acme/base/git@>=1.0, <2, 3d-print,"
---`)
	if want := []string{"style", "acme/base/git@>=1.0, <2", "3d-print", "shared"}; !slices.Equal(d.Requires, want) {
		t.Errorf("got %q, want %q", d.Requires, want)
	}
}

func TestFrontmatter(t *testing.T) {
	got, err := mustParse(t, "---\nbase: &b {x: 1, y: 2}\nm: {<<: *b, y: no}\non: 2026-01-02\nl: [true, ~, .inf]\nl2: a: b\n---").Frontmatter()
	if want := `{"base":{"x":1,"y":2},"l":[true,null,".inf"],"l2":"a: b","m":{"x":1,"y":"no"},"on":"2026-01-02"}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func BenchmarkRefuseAliasBomb(b *testing.B) {
	bomb := []byte(aliasBomb())
	for b.Loop() {
		if _, err := skill.Parse(bomb); err == nil {
			b.Fatal("parsed")
		}
	}
}

func BenchmarkParse(b *testing.B) {
	data := []byte("---\nname: pdf\ndescription: Fills in PDF forms. Use when a task names a PDF.\nlicense: MIT\n---\n" + strings.Repeat("A line of the body.\n", 400))
	for b.Loop() {
		if _, err := skill.Parse(data); err != nil {
			b.Fatal(err)
		}
	}
}
