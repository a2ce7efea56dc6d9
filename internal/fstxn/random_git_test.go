package fstxn_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A team is a set of clones of one project, each with its own user.
type team struct {
	users []*user
	// patched holds the work that has been in a patch. A skill's files that hold
	// it are skillpm's, so they may go once git has taken the patch away.
	patched map[string]bool
	// split is set once git has moved a skill's files without their receipt.
	// They then look like edits, and `patch` saves them if it is asked to.
	split bool
}

// git runs git in the user's clone, and returns its output. Git may refuse, as a user finds.
func (u *user) git(args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.invalid"}, args...)...)
	cmd.Dir, cmd.Env = u.dir, u.env
	out, _ := cmd.CombinedOutput()
	u.t.Logf("git %s\n%s", strings.Join(args, " "), out)
	return string(out)
}

func (u *user) commit(paths ...string) {
	for _, name := range paths {
		u.git("add", "-A", name)
	}
	u.git("commit", "-qm", "work")
}

// merge runs a git command that may conflict. The user takes one side of the
// manifest and the patches, and leaves the other conflicts to skillpm.
func (u *user) merge(args ...string) {
	u.commit(".")
	if out := u.git(args...); !strings.Contains(out, "CONFLICT") {
		return
	}
	side := u.pick("--ours", "--theirs")
	u.git("checkout", side, "--", "skills.json")
	u.git("checkout", side, "--", "skill-patches")
	u.git("checkout", side, "--", "AGENTS.md")
	u.git("add", "skills.json")
	if out, ok := u.try("install", "--force"); ok {
		u.t.Logf("skillpm install --force\n%s", out)
		u.run("verify")
		u.commit(".")
	} else {
		u.t.Logf("skillpm install --force failed\n%s", out)
		u.git("reset", "-q", "--hard")
	}
}

func (t *team) runGit(u *user) {
	for name, text := range u.snapshot() {
		for _, w := range *u.history {
			t.patched[w.text] = t.patched[w.text] || strings.HasSuffix(name, ".patch") && strings.Contains(text, w.text)
		}
	}
	switch n := u.random.IntN(10); {
	case n < 2:
		u.commit(".")
	case n < 4:
		parts := u.pick("skills-lock.json", "skills.json skills-lock.json skill-patches", "skills/"+u.skill(), "skills/.receipts", ".claude")
		u.commit(strings.Fields(parts)...)
		t.split = t.split || strings.HasPrefix(parts, "skills/")
	case n < 6:
		if branch := u.pick("main", "topic"); u.random.IntN(2) == 0 {
			u.merge("merge", "--no-edit", branch)
		} else {
			u.git("checkout", "-q", branch)
		}
	case n < 7:
		u.git("checkout", "-q", "--", "skills/"+u.skill())
	case n < 8 && len(t.users) < 3:
		clone := &user{project: &project{u.t, u.t.TempDir(), u.source, u.env}, random: u.random, history: u.history}
		u.git("clone", "-q", "--depth=1", "--no-single-branch", "--separate-git-dir", filepath.Join(u.t.TempDir(), "git"), "file://"+u.dir, clone.dir)
		t.users, u = append(t.users, clone), clone
	default:
		u.merge("pull", "--no-rebase", "--no-edit", "--update-shallow", t.users[u.random.IntN(len(t.users))].dir, "HEAD")
	}

	// Git may have added or removed work. From here on, skillpm must keep what is in place.
	now := u.snapshot()
	u.written = slices.DeleteFunc(slices.Clone(*u.history), func(w work) bool { return t.patched[w.text] || !strings.Contains(now[w.path], w.text) })
}

// checkVersions fails if verify passes while a skill has the text of a version
// other than the locked one.
func (t *team) checkVersions(u *user) {
	if _, ok := u.try("verify"); !ok {
		return
	}
	files := u.snapshot()
	m, err := manifest.Parse([]byte(files["skills.json"]))
	check(u.t, err)
	if files["skills-lock.json"] == "" {
		return
	}
	lock, err := lockfile.Parse([]byte(files["skills-lock.json"]))
	check(u.t, err)
	for name, e := range lock.Skills {
		text := files[m.Dir+"/"+name+"/SKILL.md"]
		if tag := regexp.MustCompile(`(?m)^v\d\.0\.0$`).FindString(text); text == "" || tag != "" && tag != e.Tag && (e.Patch == nil || !t.split) {
			u.t.Fatalf("%s is locked at %s, and verify accepts:\n%s", name, e.Tag, text)
		}
	}
}

// The promises of TestRandomWorkIsNeverLost also hold while git moves files
// under skillpm, and verify never passes with the wrong version on disk.
func TestRandomWorkIsNeverLostInGit(t *testing.T) {
	t.Parallel()
	start := startProject(t)
	for seed := range 2 * *long {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			first := &user{project: start.clone(t), random: rand.New(rand.NewPCG(uint64(seed), 1)), history: &[]work{}}
			first.git("init", "-q", "-b", "main", "--separate-git-dir", filepath.Join(t.TempDir(), "git"))
			first.commit(".")
			first.git("branch", "topic")

			team := &team{users: []*user{first}, patched: map[string]bool{}}
			for range 60 {
				i := first.random.IntN(len(team.users))
				t.Logf("--- user %d", i)
				if u := team.users[i]; u.random.IntN(3) == 0 && !u.isInterrupted() {
					team.runGit(u)
				} else if u.step(); u.random.IntN(4) == 0 {
					team.checkVersions(u)
				}
			}
			for _, u := range team.users {
				// A partial commit or a merge can separate a patch from the version that it is for.
				if out, ok := u.try("install", "--force"); !ok && strings.Contains(out, "patch") {
					data, err := os.ReadFile(u.path("skills.json"))
					check(t, err)
					u.write("skills.json", regexp.MustCompile(`,\s*"patch": "[^"]*"`).ReplaceAllString(string(data), ""))
				}
				u.finish()
				team.checkVersions(u)
			}
		})
	}
}
