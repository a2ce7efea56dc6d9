package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/testing/modeltest"
	"github.com/skillpm/skillpm/internal/testing/scripttest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"skillpm":          main,
		modeltest.Name:     modeltest.Main,
		scripttest.SSHName: scripttest.SSH,
	})
}

func TestScript(t *testing.T) {
	testscript.Run(t, scripttest.Params("testdata/script"))
}

// TestReleased opens the projects that the first release made, both where they
// were made and in a fresh clone.
func TestReleased(t *testing.T) {
	run := func(name, script string, vars ...string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			params := scripttest.Params("", vars...)
			params.Files = []string{"testdata/released/" + script + ".txtar"}
			testscript.Run(t, params)
		})
	}
	for _, checkout := range []string{"author", "clone"} {
		for _, project := range []string{"vendored", "unvendored", "copies"} {
			run(project+"-"+checkout, "project", "PROJECT="+project, "CHECKOUT="+checkout)
		}
		run("personal-"+checkout, "personal", "CHECKOUT="+checkout)
	}
	for _, project := range []string{"interrupted-early", "interrupted-late"} {
		run(project, "interrupted", "PROJECT="+project)
	}
}

func TestMakeReleased(t *testing.T) {
	released, killable := os.Getenv("SKILLPM_TEST_RELEASED"), os.Getenv("SKILLPM_TEST_KILLABLE")
	if released == "" {
		t.Skip("this rewrites fixtures: see testdata/released/README.md")
	}
	params := scripttest.Params("", "RELEASED="+released, "KILLABLE="+killable)
	params.Files = []string{"testdata/released/make.txtar"}
	testscript.Run(t, params)
}

func TestOptIn(t *testing.T) {
	if os.Getenv("SKILLPM_TEST_OPTIN") == "" {
		t.Skip("these need other programs: see testdata/script/README.md")
	}
	testscript.Run(t, scripttest.Params("testdata/optin"))
}

// TestForms runs one script against each form of a source without history.
// COLD is the number of requests that a locked install of its four skills takes.
func TestForms(t *testing.T) {
	forms := map[string]string{
		"site-0.1":     "FORM=0.1 TYPE=site PLACE=docs COLD=8",
		"site-0.2":     "FORM=0.2 TYPE=site PLACE=docs COLD=4 MODES=1",
		"site-0.2-zip": "FORM=0.2-zip TYPE=site PLACE=docs COLD=4 MODES=1",
	}
	for _, extension := range []string{"zip", "skill", "tar.gz", "tgz"} {
		forms[extension+"-url"] = "FORM=file TYPE=file MODES=1 COLD=1 PLACE=all." + extension
		forms[extension+"-path"] = "FORM=file TYPE=file MODES=1 COLD=0 LOCAL=1 PLACE=all." + extension
	}
	for name, vars := range forms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			params := scripttest.Params("testdata/forms", strings.Fields(vars)...)
			params.Condition = func(condition string) (bool, error) {
				variable, ok := strings.CutPrefix(condition, "env:")
				if !ok {
					return false, os.ErrInvalid
				}
				return strings.Contains(vars, variable+"="), nil
			}
			testscript.Run(t, params)
		})
	}
}

// releases maps each skill to the X of its release 1.X.0.
type releases map[string]int

// manifest returns the command that writes a skills.json in which spec gives
// each skill's range. The note goes in "$schema", which skillpm does not read.
func (rs releases) manifest(note string, spec func(release int) string) string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(rs)) {
		entries = append(entries, fmt.Sprintf(`%q: "acme/skills@%s"`, name, spec(rs[name])))
	}
	return fmt.Sprintf(`write skills.json '{"$schema": %q, "vendor": false, "skills": {%s}}'`, note, strings.Join(entries, ", "))
}

func anyRelease(int) string { return "^1" }

// commitScript returns the commands that lock and commit exactly rs.
func (rs releases) commitScript(branch string, indented bool) string {
	exact := func(release int) string { return fmt.Sprintf("1.%d.0", release) }
	lines := []string{rs.manifest(branch, exact), "skillpm lock", rs.manifest(branch, anyRelease), "skillpm lock"}
	if indented {
		lines = append(lines, `replace skills-lock.json ', "' ',\n"'`)
	}
	return strings.Join(append(lines, "exec git add skills.json skills-lock.json", "exec git commit -q -m "+branch+"\n"), "\n")
}

// mergeScript returns a script in which two branches change the lock at random
// and are joined. Release 1.3.0 is never locked, so a lost pin would move to it.
func mergeScript(seed uint64) string {
	r := rand.New(rand.NewPCG(seed, 10))
	names := strings.Fields("a b c d e")
	var s strings.Builder
	for release := range 4 {
		for _, name := range names {
			fmt.Fprintf(&s, "skill up/%s body=%[1]s-%d\n", name, release)
		}
		fmt.Fprintf(&s, "commit up acme/skills v1.%d.0\n", release)
	}
	base := releases{"b": 0, "d": 0, names[r.IntN(5)]: 0}
	ours, theirs, want := maps.Clone(base), maps.Clone(base), releases{}
	for _, side := range []releases{ours, theirs} {
		delete(side, names[r.IntN(5)])
		side[names[r.IntN(5)]], side[names[r.IntN(5)]] = 1+r.IntN(2), 1+r.IntN(2)
	}
	for _, name := range names {
		_, inOurs := ours[name]
		_, inTheirs := theirs[name]
		if release := max(ours[name], theirs[name]); release > 0 || inOurs && inTheirs {
			want[name] = release
		}
	}
	indented := seed%2 == 0
	s.WriteString("exec git init -q -b main repo\nmkdir repo/app\ncd repo/app\n" + base.commitScript("base", indented))
	s.WriteString("exec git checkout -qb other\n" + theirs.commitScript("theirs", indented && r.IntN(2) == 0))
	s.WriteString("exec git checkout -q main\n" + ours.commitScript("ours", indented))
	operation, style := []string{"merge", "rebase", "cherry-pick"}[seed%3], []string{"merge", "diff3", "zdiff3"}[r.IntN(3)]
	// Both sides change the manifest's one line, so git always stops at it.
	fmt.Fprintf(&s, "! exec git -c merge.conflictStyle=%s %s other\n%s\n", style, operation, want.manifest("merged", anyRelease))
	if r.IntN(3) == 0 {
		s.WriteString("exec git add -u\n")
	}
	fmt.Fprintf(&s, "skillpm install\nskillpm verify\njson skills-lock.json skills.length %d\n", len(want))
	for _, name := range slices.Sorted(maps.Keys(want)) {
		fmt.Fprintf(&s, "json skills-lock.json skills.%s.version 1.%d.0\ngrep %[1]s-%[2]d skills/%[1]s/SKILL.md\n", name, want[name])
	}
	return s.String()
}

func TestRandomMergesEndToEnd(t *testing.T) {
	dir := t.TempDir()
	for seed := range uint64(12) {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(seed, ".txtar")), []byte(mergeScript(seed)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	testscript.Run(t, scripttest.Params(dir))
}
