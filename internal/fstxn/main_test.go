package fstxn_test

import (
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/internal/cli"
	"github.com/skillpm/skillpm/internal/fstxn"
)

// The test binary is skillpm itself when asSkillpm is set, with the faults
// that the other variables ask for.
const (
	asSkillpm  = "TEST_AS_SKILLPM"
	killAt     = "TEST_KILL_AT"     // die before this step, counted from 1
	pauseAt    = "TEST_PAUSE_AT"    // before this step, print a line and wait for the end of input
	noSymlinks = "TEST_NO_SYMLINKS" // as for an ordinary Windows account
	fileLinks  = "TEST_FILE_LINKS"  // symlinks from before this Unix time, in nanoseconds, do not open as folders
)

func TestMain(m *testing.M) {
	if os.Getenv(asSkillpm) == "" {
		testscript.Main(m, map[string]func(){
			"skillpm": func() { os.Exit(cli.Main(os.Args[1:])) },
			"win":     func() { os.Exit(runAsOnWindows(os.Args[1:])) },
		})
	}
	if os.Getenv(noSymlinks) != "" {
		fstxn.DenySymlinks()
	}
	if nanos, err := strconv.ParseInt(os.Getenv(fileLinks), 10, 64); err == nil {
		fstxn.BreakLinksBefore(time.Unix(0, nanos))
	}
	steps := 0
	fstxn.BeforeStep(func() {
		steps++
		switch strconv.Itoa(steps) {
		case os.Getenv(killAt):
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		case os.Getenv(pauseAt):
			fmt.Println("paused")
			_, _ = os.Stdin.Read(make([]byte, 1))
		}
	})
	os.Exit(cli.Main(os.Args[1:]))
}
