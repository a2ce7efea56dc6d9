//go:build linux

package realhosts

import (
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// serve starts a server and waits until it listens at address. The server and
// its children are killed when the test ends. If the test binary dies first, as
// it does on a timeout, the kernel kills the server.
func serve(t *testing.T, cmd *exec.Cmd, address, log string) {
	output, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	check(t, err)
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pdeathsig = true, syscall.SIGKILL
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait() // reports the kill
	})
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return
		}
	}
	t.Fatalf("%s is not listening at %s:\n%s", cmd.Path, address, readFile(t, log))
}

// freePorts returns two different ports that are unused on loopback.
func freePorts(t *testing.T) (ports [2]int) {
	for i := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		defer listener.Close()
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// countLines implements "COMMAND VAR PROGRAM ARG...". It runs the program, and
// sets VAR to the number of lines with the given text that the log gained.
func countLines(ts *testscript.TestScript, neg bool, args []string, log, text string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: COMMAND VAR PROGRAM [ARG...]")
	}
	before := settledLines(ts, log, text)
	ts.Check(ts.Exec(args[1], args[2:]...))
	added := settledLines(ts, log, text)[len(before):]
	ts.Logf("[server log]\n%s", strings.Join(added, ""))
	ts.Setenv(args[0], strconv.Itoa(len(added)))
}

// settledLines returns the log's lines with the given text, once no more of
// them arrive. Gitea logs a request only after it has answered.
func settledLines(ts *testscript.TestScript, log, text string) []string {
	for previous := -1; ; time.Sleep(250 * time.Millisecond) {
		lines := slices.DeleteFunc(slices.Collect(strings.Lines(ts.ReadFile(log))), func(line string) bool {
			return !strings.Contains(line, text)
		})
		if len(lines) == previous {
			return lines
		}
		previous = len(lines)
	}
}
