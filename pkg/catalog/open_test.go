package catalog_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/skillpm/skillpm/pkg/catalog"
)

func names(c *catalog.Catalog) []string {
	var names []string
	for _, s := range c.Skills() {
		names = append(names, s.Name)
	}
	return names
}

func TestOpenServesWhatItCanAndNamesTheRest(t *testing.T) {
	c := open(fstest.MapFS{
		"alpha/SKILL.md":           file("---\nname: other\ndescription: Valid.\n---\n"),
		"alpha/tests/bad/SKILL.md": document("A fixture.", ""),
		"colon/SKILL.md":           file("---\nname: colon\ndescription: Does this: then that\n---\n"),
		"hint/SKILL.md":            file("---\ndescription: Hints.\n\nargument-hint: [file] and more\n---\n"),
		"marked/SKILL.md":          file("\uFEFF---\r\ndescription: Saved on Windows.\r\n---\r\n"),
		"bare/SKILL.md":            file("# No frontmatter"),
		"blank/SKILL.md":           file("---\nname: blank\n---\n"),
		"list/SKILL.md":            file("---\n- a\n---\n"),
		"lower/skill.md":           document("Lower case.", ""),
		".hidden/SKILL.md":         document("Hidden.", ""),
		"assets/logo.svg":          file(""),
		"INDEX.md":                 file(""),
	})
	if got, want := names(c), []string{"alpha", "colon", "hint", "marked"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	wantText(t, must(c.Index(catalog.IndexOptions{})), ": Does this: then that\n", ": Saved on Windows.\n")

	var got []string
	for _, p := range c.Problems() {
		got = append(got, fmt.Sprintf("%s:%d %t", p.File, p.Line, p.Recovered))
	}
	want := []string{"skills/bare/SKILL.md:0 false", "skills/blank/SKILL.md:0 false", "skills/colon/SKILL.md:3 true",
		"skills/hint/SKILL.md:4 true", "skills/list/SKILL.md:2 false", "skills/lower/SKILL.md:0 false"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	_, err := c.Skill("lower")
	wantText(t, fmt.Sprint(err), "named skill.md")
}

func TestWithheldSkills(t *testing.T) {
	folder := described(map[string]string{"on": "Deploys.", "off": "Deploys."})
	folder["manual/SKILL.md"] = file("---\ndescription: Deploys.\ndisable-model-invocation: true\n---\nBy hand.")
	for forUser, wantErr := range map[bool]error{false: catalog.ErrUserOnly, true: nil} {
		c := must(catalog.OpenFS(folder, catalog.Options{Disabled: []string{"off"}, ForUser: forUser}))
		wantNoText(t, must(c.Index(catalog.IndexOptions{})), "manual", "off")
		if matches := c.Match("deploy"); len(matches) != 1 || matches[0].Name != "on" {
			t.Errorf("matched %+v", matches)
		}
		if _, err := c.Load("off", catalog.LoadOptions{}); !errors.Is(err, catalog.ErrDisabled) {
			t.Errorf("off: %v", err)
		}
		if _, err := c.Load("manual", catalog.LoadOptions{}); !errors.Is(err, wantErr) {
			t.Errorf("manual, with ForUser %t: %v", forUser, err)
		}
	}
}

func TestNothingOutsideASkillIsRead(t *testing.T) {
	top := t.TempDir()
	if err := os.CopyFS(top, fstest.MapFS{
		"private/secret.md":     document("SECRET", "SECRET"),
		"mine/SKILL.md":         document("Kept elsewhere.", "Mine."),
		"skills/a/SKILL.md":     document("A.", "A."),
		"skills/a/real.md":      file("Real."),
		"skills/a/.git/config":  file("SECRET"),
		"skills/alias/other.md": file(""),
	}); err != nil {
		t.Fatal(err)
	}
	dir, secret := filepath.Join(top, "skills"), filepath.Join(top, "private", "secret.md")
	for link, target := range map[string]string{
		"a/relative.md": "../../private/secret.md", "a/absolute.md": secret, "a/folder": "../../private", "a/inside.md": "real.md",
		"alias/SKILL.md": "../../private/secret.md", "linked": "../mine", "file": "../private/secret.md", "dangling": "../gone",
	} {
		if err := os.Symlink(filepath.FromSlash(target), filepath.Join(dir, link)); err != nil {
			t.Skip(err)
		}
	}

	onDisk := must(catalog.Open(dir, catalog.Options{}))
	for _, c := range []*catalog.Catalog{onDisk, open(os.DirFS(dir))} {
		if got := names(c); !slices.Equal(got, []string{"a", "linked"}) || len(c.Problems()) != 2 {
			t.Errorf("got %q, and the problems %v", got, c.Problems())
		}
		wantText(t, must(c.Load("linked", catalog.LoadOptions{})), "Mine.")
		wantNoText(t, must(c.Load("a", catalog.LoadOptions{})), "relative.md", "absolute.md", "secret.md")
		for _, name := range []string{"../mine", "a/../../mine", "..", ".", "", "alias"} {
			if text, err := c.Load(name, catalog.LoadOptions{}); err == nil {
				t.Errorf("the name %q gave %q", name, text)
			}
		}
		outside := []string{"relative.md", "absolute.md", "folder/secret.md", "../../private/secret.md", "x/../../linked/SKILL.md", secret}
		for _, name := range append(outside, "folder", "..", ".git/config") {
			if text, err := c.Load("a", catalog.LoadOptions{File: name}); err == nil {
				t.Errorf("the file %q gave %q", name, text)
			}
		}
		for _, name := range outside {
			if data, err := fs.ReadFile(must(c.Skill("a")).FS, name); err == nil {
				t.Errorf("FS gave %q for %q", data, name)
			}
		}
	}
	wantText(t, must(onDisk.Load("a", catalog.LoadOptions{File: "inside.md"})), "Real.")
}
