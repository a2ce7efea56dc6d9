package fstxn_test

import (
	"strings"
	"testing"
)

func TestSymlinksDenied(t *testing.T) {
	t.Parallel()
	allowed := newProject(t)
	p := allowed.with(noSymlinks, true)
	wantText(t, p.run("add", p.source+"@^1", "-s", "alpha"), "symlinks cannot be made here")
	if got := p.snapshot()[".claude/skills/alpha/SKILL.md"]; got != skillText("alpha", "v1.0.0") {
		t.Fatalf("the copy holds %q", got)
	}
	p.run("verify")
	if out := p.run("install"); !strings.HasPrefix(out, "Nothing to change") {
		t.Errorf("the second install says:\n%s", out)
	}
	p.run("update", "--latest")
	wantText(t, p.snapshot()[".agents/skills/alpha/SKILL.md"], "v2.0.0")

	// verify goes by what the last install could do.
	allowed.run("verify")
}
