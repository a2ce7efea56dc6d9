package skill_test

import (
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/skill"
)

func TestCheckName(t *testing.T) {
	for name, valid := range map[string]bool{
		"pdf": true, "3d-print": true, "技能": true, strings.Repeat("é", 64): true,
		"": false, "PDF": false, "-a": false, "a-": false, "a--b": false, "a_b": false, "../a": false, strings.Repeat("a", 65): false,
	} {
		if err := skill.CheckName(name); (err == nil) != valid {
			t.Errorf("CheckName(%q) = %v", name, err)
		}
	}
}

var renames = []struct{ before, name, after string }{
	{"name: old\nx: old", "new", "name: new\nx: old"},
	{"name:   old  # why", "new", "name:   new  # why"},
	{`"name": 'it''s' # why`, "new", `"name": new # why`},
	{"name: old", "123", `name: "123"`},
	{"name: old", "no", `name: "no"`},
	{"name: a: b\nx: c: d", "new", "name: new\nx: c: d"},
	{"name: >-\n  old\n  name\nx: y", "new", "name: new\nx: y"},
	{"name:\n  old\nx: y", "new", "name:\n  new\nx: y"},
	{"name:\nx: y", "new", "name: new\nx: y"},
	{"metadata:\n  name: inner", "new", "name: new\nmetadata:\n  name: inner"},
	{"{é: y, name: old, x: y}", "new", "{é: y, name: new, x: y}"},
	{"{x: y}", "new", "{name: new, x: y}"},
	{"x: &a old\nname: *a", "new", "x: &a old\nname: new"},
	{"name: first\nname: last", "new", "name: new\nname: new"},
}

func TestRename(t *testing.T) {
	for _, c := range renames {
		for _, saved := range []func(string) string{
			func(s string) string { return s },
			func(s string) string { return "\uFEFF\r\n" + strings.ReplaceAll(s, "\n", "\r\n") },
		} {
			file := func(block string) string { return saved("---\n" + block + "\n---\nname: old\n") }
			if got, err := skill.Rename([]byte(file(c.before)), c.name); err != nil || string(got) != file(c.after) {
				t.Errorf("%q: got %q, %v; want %q", file(c.before), got, err, file(c.after))
			}
		}
	}
}

func FuzzRename(f *testing.F) {
	for _, c := range renames {
		f.Add("---\n" + c.before + "\ndescription: Does: this\n---\nBody")
	}
	f.Fuzz(func(t *testing.T, text string) {
		before, err := skill.Parse([]byte(text))
		if err != nil {
			return
		}
		if _, err := before.Frontmatter(); err != nil {
			t.Fatal(err)
		}
		renamed, err := skill.Rename([]byte(text), "new")
		if err != nil {
			return
		}
		if after := mustParse(t, string(renamed)); after.Name != "new" || after.Description != before.Description || after.Body != before.Body {
			t.Fatalf("%q became %q", text, renamed)
		}
	})
}
