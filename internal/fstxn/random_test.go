package fstxn_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/paths"
)

// A user works on a project at random, and remembers all that they wrote.
type user struct {
	*project
	random  *rand.Rand
	written []work  // what must not be lost
	history *[]work // all that anyone has written, in any clone
}

// A work is a unique text, and the file that a user added it to.
type work struct{ text, path string }

func (u *user) pick(choices ...string) string { return choices[u.random.IntN(len(choices))] }

func (u *user) skill() string { return u.pick("alpha", "alpha", "beta", "gamma") }

func (u *user) edit() {
	folder := u.pick("skills", "skills", "skills", "lib", ".claude/skills", ".kiro/skills") + "/" + u.skill()
	name := u.pick(folder+"/SKILL.md", folder+"/SKILL.md", folder+"/a", folder+"/a/x", folder+"/b/mine", folder+"/notes.md", "AGENTS.md")
	if strings.HasSuffix(name, "SKILL.md") && !u.exists(folder) {
		u.write(name, skillText(filepath.Base(folder), "Mine."))
	}
	if text := fmt.Sprintf("<work %d>", len(*u.history)); u.tryAppend(name, text+"\n") {
		u.t.Logf("write %s to %s", text, name)
		file, _ := paths.Below(paths.Real(u.dir), paths.Real(u.path(name)))
		u.written, *u.history = append(u.written, work{text, file}), append(*u.history, work{text, file})
	}
}

func (u *user) changeSettings() {
	data, err := os.ReadFile(u.path("skills.json"))
	check(u.t, err)
	setting := u.pick(`"dir": "lib"`, `"dir": "skills"`, `"link": "copy"`, `"link": "symlink"`, `"vendor": false`, `"vendor": true`,
		`"agents": ["claude"]`, `"agents": ["claude", "kiro"]`, `"agents": ["kiro"]`)
	key, _, _ := strings.Cut(setting, ":")
	u.t.Log("set", setting)
	u.write("skills.json", regexp.MustCompile(key+`: (\[.*?\]|[^,]*)`).ReplaceAllLiteralString(string(data), setting))
}

func (u *user) runCommand() {
	add := "add " + u.source + u.pick("@^1", "@^2") + " -s " + u.skill()
	args := strings.Fields(u.pick(add, add, add, "install", "install", "install --locked", "lock", "update --latest",
		"remove "+u.skill(), "remove --keep "+u.skill(), "patch "+u.skill(), "disable "+u.skill(), "enable "+u.skill()))
	if u.random.IntN(4) == 0 && args[0] != "lock" {
		args = append(args, "--force")
	}
	p := u.project
	if u.random.IntN(6) == 0 {
		p = p.with(killAt, 1+u.random.IntN(12))
	}
	before := u.snapshot()
	out, ok := p.try(args...)
	u.t.Logf("skillpm %s\n%s", strings.Join(args, " "), out)
	switch _, wasStaging := before[".skillpm/staging"]; {
	case strings.Contains(out, "panic") || strings.Contains(out, "while skillpm was running") || strings.Contains(out, "cannot write"):
		u.t.Fatal("the plan did not fit the disk")
	case strings.Contains(out, "error:") && !wasStaging && args[0] != "update":
		wantSame(u.t, before, u.snapshot())
	case ok && slices.Contains(args, "--locked"):
		u.run("verify")
	}
}

func (u *user) checkWork() {
	got := u.snapshot()
	for _, w := range u.written {
		if !got.holds(w.text) {
			u.t.Fatalf("%s is lost", w.text)
		}
	}
}

// step does one random thing, and checks that no work was lost.
func (u *user) step() {
	switch n := u.random.IntN(20); {
	case n < 5:
		u.edit()
	case n < 7:
		u.changeSettings()
	case n < 8:
		u.t.Log("lose the state")
		check(u.t, os.RemoveAll(u.path(".skillpm/state.json")))
	default:
		u.runCommand()
	}
	if !u.isInterrupted() {
		u.checkWork()
	}
}

// finish checks that --force is a way out of whatever state the project is in.
func (u *user) finish() {
	u.t.Log(u.run("install", "--force"))
	u.run("verify")
	u.checkWork()
}

func startProject(t *testing.T) *project {
	t.Helper()
	p := newProject(t)
	p.write("skills.json", `{"dir": "skills", "link": "symlink", "vendor": true, "agents": ["claude", "kiro"], "index": {"into": ["AGENTS.md"]}, "skills": {}}`)
	p.run("add", p.source+"@^1", "-s", "alpha", "-s", "beta")
	return p
}

// Whatever the user wrote stays in place, in a patch or in a backup. A refusal
// changes nothing, `install --locked` never passes what `verify` fails, and
// --force is always a way out.
func TestRandomWorkIsNeverLost(t *testing.T) {
	t.Parallel()
	start := startProject(t)
	for seed := range 2 * *long {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			u := &user{project: start.clone(t), random: rand.New(rand.NewPCG(uint64(seed), 0)), history: &[]work{}}
			for range 40 {
				u.step()
			}
			u.finish()
		})
	}
}
