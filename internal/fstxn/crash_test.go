package fstxn_test

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

var long = flag.Int("long", 1, "how many times as much the random tests try")

// A scenario is one command, and the project before and after it.
type scenario struct {
	start    *project
	args     []string
	old, new snapshot
}

// The user's work in every scenario, beside an own skill.
var usersWork = map[string]string{
	"AGENTS.md":             "my prose",
	"skills/alpha/notes.md": "my notes",
	"skills/beta/SKILL.md":  "my edit",
}

func newScenario(t *testing.T, command string) scenario {
	p := newProject(t)
	p.write("skills.json", `{"agents": ["claude"], "index": {"into": ["AGENTS.md"]}, "skills": {}}`)
	p.write("skills/mine/SKILL.md", skillText("mine", "Mine."))
	p.run("add", p.source+"@^1", "-s", "alpha", "-s", "beta")
	for name, text := range usersWork {
		p.tryAppend(name, text+"\n")
	}
	s := scenario{start: p, args: strings.Fields(strings.ReplaceAll(command, "SOURCE", p.source)), old: p.snapshot().visible()}
	done := p.clone(t)
	done.run(s.args...)
	s.new = done.snapshot().visible()
	return s
}

func eachScenario(t *testing.T, test func(*testing.T, scenario)) {
	t.Parallel()
	for name, command := range map[string]string{
		"add":    "add SOURCE@^1 -s gamma -a trae",
		"update": "update alpha --latest",
		"remove": "remove beta --force",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newScenario(t, command))
		})
	}
}

// eachCrash calls test with a project whose command was killed, for steps
// that are stride apart.
func (s scenario) eachCrash(t *testing.T, stride int, test func(p *project, step int)) {
	for step := stride; ; step += stride {
		p := s.start.clone(t)
		out, finished := p.with(killAt, step).try(s.args...)
		if finished && step > 5 {
			return
		}
		if finished || strings.Contains(out, "error:") {
			t.Fatalf("step %d was not reached:\n%s", step, out)
		}
		t.Logf("killed at step %d", step)
		test(p, step)
	}
}

func (p *project) isInterrupted() bool { return p.exists(".skillpm/staging/journal.json") }

// recoverWhole runs a command that changes nothing of its own accord.
func (s scenario) recoverWhole(p *project) {
	p.t.Helper()
	p.run("lock")
	got := p.snapshot()
	if fromOld, fromNew := s.old.diff(got.visible()), s.new.diff(got.visible()); len(fromOld) > 0 && len(fromNew) > 0 {
		p.t.Fatalf("the project differs from the old one at %q, and from the new one at %q", fromOld, fromNew)
	}
	if p.exists(".skillpm/staging") {
		p.t.Fatal("the staging folder is left")
	}
	for _, text := range usersWork {
		if !got.holds(text) {
			p.t.Fatalf("%q is lost", text)
		}
	}
}

func TestKillAtEveryStep(t *testing.T) {
	eachScenario(t, func(t *testing.T, s scenario) {
		s.eachCrash(t, 1, func(p *project, _ int) {
			if p.isInterrupted() {
				out, _ := p.try("verify")
				wantText(t, out, "error: an earlier command was interrupted")
			}
			s.recoverWhole(p)
		})
	})
}

func TestKillDuringRecovery(t *testing.T) {
	t.Parallel()
	s := newScenario(t, "update alpha --latest")
	var crashed *project
	s.eachCrash(t, 2, func(p *project, _ int) {
		if p.isInterrupted() {
			crashed = p
		}
	})
	recovery := s
	recovery.start, recovery.args = crashed, []string{"lock"}
	recovery.eachCrash(t, 1, func(p *project, _ int) { s.recoverWhole(p) })
}

func TestEditBetweenCrashAndRecovery(t *testing.T) {
	eachScenario(t, func(t *testing.T, s scenario) {
		names := []string{"AGENTS.md", "skills/alpha/SKILL.md", "skills/alpha/a", "skills/alpha/a/x", "skills/beta/new", "skills/gamma/SKILL.md"}
		s.eachCrash(t, max(4 / *long, 1), func(p *project, step int) {
			random := rand.New(rand.NewPCG(uint64(step), uint64(*long)))
			var written []string
			for _, name := range names {
				if text := "late edit of " + name + "\n"; random.IntN(2) == 0 && p.tryAppend(name, text) {
					written = append(written, text)
				}
			}
			p.with(killAt, 1+random.IntN(6)).try("lock")
			p.run("lock")
			p.run("install", "--force")
			p.run("verify")
			got := p.snapshot()
			for _, text := range written {
				if !got.holds(text) {
					t.Fatalf("%q is lost", text)
				}
			}
		})
	})
}

func TestKillAtRandomMoments(t *testing.T) {
	eachScenario(t, func(t *testing.T, s scenario) {
		// The time of a whole run only spreads the kills; any moment must pass.
		began := time.Now()
		s.start.clone(t).run(s.args...)
		whole := time.Since(began)
		random := rand.New(rand.NewPCG(1, 2))
		for range 3 * *long {
			p := s.start.clone(t)
			cmd := p.command(s.args...)
			check(t, cmd.Start())
			timer := time.AfterFunc(time.Duration(random.Int64N(int64(whole))), func() { _ = cmd.Process.Kill() })
			_ = cmd.Wait()
			timer.Stop()
			s.recoverWhole(p)
		}
	})
}

// runPaused calls meanwhile before the given step of the command, and returns
// its errors.
func (p *project) runPaused(step int, meanwhile func(*os.Process), args ...string) string {
	cmd := p.with(pauseAt, step).command(args...)
	var errs strings.Builder
	cmd.Stderr = &errs
	in, err := cmd.StdinPipe()
	check(p.t, err)
	out, err := cmd.StdoutPipe()
	check(p.t, err)
	check(p.t, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Text() != "paused"; {
		if !lines.Scan() {
			p.t.Fatalf("step %d was not reached", step)
		}
	}
	meanwhile(cmd.Process)
	check(p.t, in.Close())
	_, _ = io.Copy(io.Discard, out)
	_ = cmd.Wait()
	return errs.String()
}

func TestEditDuringCommitUndoesIt(t *testing.T) {
	t.Parallel()
	s := newScenario(t, "update alpha --latest")
	p := s.start.clone(t)
	out := p.runPaused(4, func(*os.Process) { p.tryAppend("skills.json", "\n") }, s.args...)
	wantText(t, out, "error: skills.json changed while skillpm was running")
	if diff := fmt.Sprint(s.start.snapshot().diff(p.snapshot())); diff != "[skills.json]" {
		t.Errorf("these differ: %s", diff)
	}
}

func TestCtrlCLetsTheRenamesFinish(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent Ctrl-C")
	}
	t.Parallel()
	s := newScenario(t, "remove beta --force")
	p := s.start.clone(t)
	p.runPaused(3, func(skillpm *os.Process) { check(t, skillpm.Signal(os.Interrupt)) }, s.args...)
	wantSame(t, s.new, p.snapshot().visible())
}
