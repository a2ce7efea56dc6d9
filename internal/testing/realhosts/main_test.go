//go:build linux

package realhosts

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func enabled() bool { return os.Getenv("SKILLPM_TEST_HOSTS") != "" }

// TestMain makes a skip visible without -v, when go test hides all the output
// of a package that passes. It tells the terminal directly. It also prints the
// line that makes go test mark the package "[no tests to run]", which shows in a
// log and in a cached result too.
func TestMain(m *testing.M) {
	flag.Parse()
	if !enabled() && !testing.Verbose() {
		if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
			fmt.Fprintln(terminal, "skipped TestGitea and TestOpenSSH:", skipReason())
			terminal.Close()
		}
		fmt.Println("testing: warning: no tests to run")
	}
	m.Run()
}

func skipReason() string {
	reason := "SKILLPM_TEST_HOSTS is not set"
	if missing := missingPrograms(); missing != "" {
		reason += ", and PATH lacks " + missing
	}
	return reason + ". Run .ci/hosts to install the real servers and test against them."
}

func missingPrograms() string {
	programs := []string{"gitea", "git-lfs", "ssh", "ssh-keygen", "sshd"}
	return strings.Join(slices.DeleteFunc(programs, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	}), ", ")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, output)
	}
}

func lookPath(t *testing.T, program string) string {
	path, err := exec.LookPath(program)
	check(t, err)
	return path
}

func readFile(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func writeFile(t *testing.T, path, text string) {
	check(t, os.WriteFile(path, []byte(text), 0o600))
}
