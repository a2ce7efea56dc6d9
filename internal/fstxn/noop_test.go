package fstxn_test

import (
	"os"
	"testing"
)

func TestNothingToDoRewritesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("skills.json", `{"vendor": false, "agents": ["claude", "kiro"], "index": {"into": ["AGENTS.md"]}, "skills": {}}`)
	p.write("skills/mine/SKILL.md", skillText("mine", "Mine."))
	p.run("add", p.source+"@^1", "--all")
	before := map[string]os.FileInfo{}
	for name := range p.snapshot() {
		info, err := os.Lstat(p.path(name))
		check(t, err)
		before[name] = info
	}
	for _, args := range [][]string{{"install"}, {"install", "--locked"}, {"update"}, {"lock"}, {"verify"}, {"list"}} {
		p.run(args...)
		for name, was := range before {
			if now, err := os.Lstat(p.path(name)); err != nil || !os.SameFile(was, now) || !now.ModTime().Equal(was.ModTime()) {
				t.Fatalf("%s touched %s", args, name)
			}
		}
	}
}
