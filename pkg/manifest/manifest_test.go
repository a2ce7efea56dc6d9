package manifest

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = `{
  "$schema": "x",
  "skills": {
    "deploy": {"source": "git@git.example.com:ops/skills.git", "path": "prod/deploy/", "ref": "main"},
    "house-style": "./handbook/house-style",
    "pdf": "acme/skills@^1.2"
  },
  "dir": "./tools/skills/",
  "agents": []
}
`

func TestParseAsSaved(t *testing.T) {
	want := map[string]Entry{
		"deploy":      {Source: Source{Location: "git@git.example.com:ops/skills.git", Path: "prod/deploy", Ref: "main"}},
		"house-style": {Source: Source{Location: "./handbook/house-style"}},
		"pdf":         {Source: Source{Location: "acme/skills", Version: "^1.2"}},
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for _, text := range []string{sample, "\uFEFF" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), utf16} {
		m, err := Parse([]byte(text))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if !reflect.DeepEqual(m.Skills, want) || m.Dir != "tools/skills" || len(m.Agents) != 0 || !m.Vendor || m.Lint.MaxBodyTokens != 5000 {
			t.Errorf("%q: got %+v", text, m)
		}
	}
}

func TestParseRefusesManifest(t *testing.T) {
	for _, tc := range []struct{ old, new, want string }{
		{`"agents"`, `"agnets"`, `line 9: unknown key "agnets"; the nearest known key is "agents"`},
		{`"agents"`, `"Agents"`, `the nearest known key is "agents"`},
		{`"ref"`, `"vrsion"`, `line 4: unknown key "vrsion"; the nearest known key is "version"`},
		{`"pdf"`, `"deploy"`, `line 6: the key "deploy" is repeated`},
		{`"pdf"`, `"Deploy"`, "differ only in letter case"},
		{`"pdf"`, `"../outside"`, `line 6: "../outside" cannot be a skill's name`},
		{`^1.2"`, `^1.2",`, "line 6: JSON allows no comma after the last item"},
		{`  "dir"`, `  // where` + "\n" + `"dir"`, "line 8: JSON has no comments"},
		{`"dir"`, `“dir”`, "straight double quotes"},
		{`  "dir"`, "<<<<<<< HEAD\n" + `"dir"`, "line 8: a merge conflict"},
		{`"x"`, "\"caf\xe9\"", "line 2: the text is not UTF-8"},
		{`"ref": "main"`, `"version": 1.2`, `line 4: "version" must be a string`},
		{`"ref": "main"`, `"version": "main"`, "not a semver range"},
		{`"ref": "main"`, `"ref": "main", "version": "^1"`, "both a version and a ref"},
		{`"ref": "main"`, `"exclude": ["[a"]`, "not a valid glob"},
		{`"ref": "main"`, `"patch": "../x.patch"`, "not a safe path"},
		{`"acme/skills@^1.2"`, `{"version": "^1"}`, `"source" is missing`},
		{`"acme/skills@^1.2"`, `"acme/skills@main"`, "#main for a branch"},
		{`./tools/skills/`, `../skills`, `line 8: "dir"`},
		{`./tools/skills/`, `.git/hooks`, `line 8: "dir"`},
		{`./tools/skills/`, `.`, `line 8: "dir"`},
		{`[]`, `["cluade"]`, `the nearest known agent is "claude"`},
		{`[]`, `null`, `"agents" must be a list`},
		{`"agents": []`, `"link": "hard"`, `must be "symlink" or "copy"`},
		{`"agents": []`, `"index": {"into": ["/etc/motd"]}`, "it is absolute"},
	} {
		if _, err := Parse([]byte(strings.Replace(sample, tc.old, tc.new, 1))); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("with %s: got %v, want %q", tc.new, err, tc.want)
		}
	}
}

func TestEditKeepsLayout(t *testing.T) {
	added := Entry{Source: Source{Location: "acme/skills", Version: ">=1, <2"}, Keep: Globs{"a", "b"}}
	const line = `"m": {"source": "acme/skills", "version": ">=1, <2", "keep": ["a", "b"]}`
	for before, after := range map[string]string{
		`{}`:                       "{\n  \"skills\": {\n    " + line + "\n  }\n}",
		"{\n  \"skills\": {}\n}\n": "{\n  \"skills\": {\n    " + line + "\n  }\n}\n",
		"{\r\n\t\"skills\": {\r\n\t\t\"a\" :  \"./a\",\r\n\t\t\"gone\": \"./g\",\r\n\t\t\"z\": \"./z\"\r\n\t}\r\n}": "{\r\n\t\"skills\": {\r\n\t\t\"a\" :  \"./a\",\r\n\t\t" + line + ",\r\n\t\t\"z\": \"./z\"\r\n\t}\r\n}",
		"{\n  \"skills\": {\n    \"m\": \"./old\" ,\n    \"gone\": \"./g\"\n  }\n}":                                 "{\n  \"skills\": {\n    " + line + "\n  }\n}",
	} {
		m, err := Parse([]byte(before))
		if err != nil {
			t.Fatal(err)
		}
		m.Set("m", added)
		m.Delete("gone")
		if got := string(m.Bytes()); got != after {
			t.Errorf("%q became\n%q, want\n%q", before, got, after)
		}
		if again, err := Parse(m.Bytes()); err != nil || !reflect.DeepEqual(again.Skills, m.Skills) {
			t.Errorf("%q reads back as %+v, %v", m.Bytes(), again, err)
		}
	}
}

func TestGlobs(t *testing.T) {
	for _, tc := range []struct {
		glob, path string
		want       bool
	}{
		{"*.png", "assets/deep/a.png", true},
		{"assets", "assets/deep/a.png", true},
		{"assets/", "assets/a.png", true},
		{"./assets/**", "assets/deep/a.png", true},
		{"assets/*.png", "assets/deep/a.png", false},
		{"/a.png", "assets/a.png", false},
		{"asset", "assets/a.png", false},
	} {
		if got := (Globs{tc.glob}).Match(tc.path); got != tc.want {
			t.Errorf("%q on %q: got %v", tc.glob, tc.path, got)
		}
	}
}
