package fstxn_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/cli"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/testing/scripttest"
)

// The scripts in testdata/windows have one more command, win, which is skillpm
// on a teammate's machine. These variables say what that machine is like.
const (
	wineBinary = "SKILLPM_TEST_WINE" // the Windows build, to run under Wine
	noGit      = "TEST_NO_GIT"
)

// TestMixedTeam runs the team scripts with this system's build, denied symlinks.
func TestMixedTeam(t *testing.T) {
	for name, vars := range map[string][]string{"git": nil, "no-git": {noGit + "=1"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runScripts(t, "team_*", vars...)
		})
	}
	t.Run("needs-git", func(t *testing.T) {
		t.Parallel()
		runScripts(t, "git_*")
	})
}

func TestWine(t *testing.T) {
	binary := os.Getenv(wineBinary)
	if binary == "" {
		t.Skip("this needs Wine and the Windows build: run .ci/wine")
	}
	vars := []string{wineBinary + "=" + binary}
	for _, name := range []string{"WINEPREFIX", "WINEDEBUG", "WINEDLLOVERRIDES"} {
		vars = append(vars, name+"="+os.Getenv(name))
	}
	for _, kind := range []string{"team", "wine"} {
		t.Run(kind, func(t *testing.T) { runScripts(t, kind+"_*", vars...) })
	}
}

func runScripts(t *testing.T, glob string, vars ...string) {
	top, err := filepath.Abs("../..")
	check(t, err)
	params := scripttest.Params("", append(vars, "TESTDATA="+filepath.Join(top, "testdata"))...)
	params.Files, err = filepath.Glob(filepath.Join(top, "testdata", "windows", glob+".txtar"))
	check(t, err)
	testscript.Run(t, params)
}

// runAsOnWindows is the command win. It returns the exit status.
func runAsOnWindows(args []string) int {
	binary := os.Getenv(wineBinary)
	if binary == "" {
		if fstxn.DenySymlinks(); os.Getenv(noGit) != "" {
			os.Unsetenv("PATH")
		}
		return cli.Main(args)
	}
	cmd := exec.Command("wine", append([]string{binary}, args...)...)
	// Wine shows the whole filesystem as drive Z.
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "SKILLPM_CACHE_DIR=Z:"+os.Getenv("SKILLPM_CACHE_DIR")+"-windows")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return cmd.ProcessState.ExitCode()
}
