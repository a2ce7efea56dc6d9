package fstxn_test

import (
	"strings"
	"testing"
	"time"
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

func TestFileLinksAreRepaired(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.run("add", p.source+"@^1", "-s", "alpha")
	before := p.snapshot()
	p = p.with(fileLinks, time.Now().UnixNano())
	time.Sleep(50 * time.Millisecond) // file times come from a coarser clock

	out, ok := p.try("verify")
	if wantText(t, out, "stale     .claude/skills/alpha"); ok {
		t.Error("verify passed")
	}
	p.run("install", "--locked")
	p.run("verify")
	wantSame(t, before, p.snapshot())
}
