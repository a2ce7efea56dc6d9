package scripttest

import (
	"context"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
)

// onTerminal runs a program on a terminal of 60 columns. Once it has printed
// AWAITED, KEYS are typed. All that it printed becomes stdout.
func onTerminal(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, len(args) >= 3, "terminal AWAITED KEYS PROGRAM [ARG...]")
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[2], args[3:]...)
	cmd.Dir = ts.MkAbs(".")
	for _, name := range []string{"PATH", "HOME", "SKILLPM_CACHE_DIR", "GIT_CONFIG_NOSYSTEM", "GORACE", "NO_COLOR"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	cmd.Env = append(cmd.Env, "TERM=xterm")
	screen, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 60})
	ts.Check(err)
	defer screen.Close()

	var printed strings.Builder
	typed := false
	for buf := make([]byte, 4096); err == nil; {
		var n int
		n, err = screen.Read(buf)
		printed.Write(buf[:n])
		if !typed && strings.Contains(printed.String(), args[0]) {
			typed = true
			_, _ = io.WriteString(screen, unescape(ts, args[1]))
		}
	}
	_, _ = io.WriteString(ts.Stdout(), strings.ReplaceAll(printed.String(), "\r\n", "\n"))
	err = cmd.Wait()
	ts.Check(ctx.Err())
	expect(ts, false, typed, "it never printed "+args[0])
	expect(ts, neg, err == nil, "it ended with "+cmd.ProcessState.String())
}
