package lint_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/lint"
)

func TestFix(t *testing.T) {
	for before, after := range map[string]string{
		`description: Says "a": C:\b  `:          `description: "Says \"a\": C:\\b"  `,
		"description: One\n  Use when: two":      "description: \"One\n  Use when: two\"",
		"argument-hint: [a]\nx: b: c":            "argument-hint: \"[a]\"\nx: \"b: c\"",
		"argument-hint: [file] and more\n# note": "argument-hint: \"[file] and more\"\n# note",

		// What was meant here is not certain.
		"description: The #ops room":       "",
		"description: 'It's quoted'":       "",
		`description: "Never closed`:       "",
		"description: One\n  license: MIT": "",
		"allowed-tools: [Read, Write":      "",
		"argument-hint:\n  - a":            "",
	} {
		if after == "" {
			after = before
		}
		for _, lineEnd := range []string{"\n", "\r\n"} {
			whole := func(block string) string {
				return strings.ReplaceAll("---\nname: alpha\n"+block+"\n---\nBody: \t\n\n", "\n", lineEnd)
			}
			got, rules := lint.Fix([]byte("\uFEFF"+lineEnd+whole(before)), lint.Config{})
			if string(got) != whole(after) || slices.Contains(rules, lint.UnquotedValue) != (after != before) {
				t.Errorf("got %q by %v, want %q", got, rules, whole(after))
			}
		}
	}
}

func TestFixLeavesRulesThatAreOff(t *testing.T) {
	got, _ := lint.Fix([]byte("\uFEFF\n"+valid), lint.Config{Allow: []lint.Rule{lint.ByteOrderMark}})
	if string(got) != "\uFEFF"+valid {
		t.Errorf("got %q", got)
	}
}

func FuzzFix(f *testing.F) {
	for _, c := range cases {
		if text := c.tree["SKILL.md"]; len(text) < 300 {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		before := file(text).check(t, lint.Config{})
		fixed, rules := lint.Fix([]byte(text), lint.Config{})
		if len(rules) == 0 {
			if string(fixed) != text {
				t.Fatalf("%q became %q by no rule", text, fixed)
			}
			return
		}
		after := file(string(fixed)).check(t, lint.Config{})
		if a, b := after.Document, before.Document; a.Name != b.Name || a.Description != b.Description || a.Body != b.Body {
			t.Fatalf("%q became %q", text, fixed)
		}
		if again, _ := lint.Fix(fixed, lint.Config{}); string(again) != string(fixed) {
			t.Fatalf("%q became %q, and then %q", text, fixed, again)
		}
	})
}
