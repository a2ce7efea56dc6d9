package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A Command is one run of the system's git. Nothing else in skillpm starts a
// program. Callers put --end-of-options or -- before any foreign argument.
type Command struct {
	Dir    string
	Args   []string
	Env    []string // added to the user's environment
	Stdin  io.Reader
	Stdout io.Writer // if set, Run streams to it and returns no output

	// InHook keeps GIT_DIR, GIT_INDEX_FILE and the like. They are otherwise
	// cleared, since inside a git hook they would redirect every command to
	// the user's repository.
	InHook bool

	// Interactive lets git and ssh ask questions on the terminal.
	Interactive bool

	// Idle, if set, ends git once it has written nothing to its standard error
	// for that long. Progress and packet traces count, and are then dropped.
	Idle time.Duration

	showStderr bool // also pass git's standard error on to ours
}

// ErrNotInstalled means that there is no git program to run.
var ErrNotInstalled = errors.New("git is not installed, or not on the PATH")

// An ExitError reports that git failed. Stderr holds its message, with
// credentials removed.
type ExitError struct {
	Status int
	Stderr string
}

func (e *ExitError) Error() string {
	if lines := e.lines(); len(lines) > 0 {
		return "git: " + strings.Join(lines, "; ")
	}
	return fmt.Sprintf("git exited with status %d", e.Status)
}

func (e *ExitError) lines() []string {
	return strings.FieldsFunc(e.Stderr, func(r rune) bool { return r == '\n' })
}

// noRepository keeps git from reading the settings of the repository that it is started in.
const noRepository = "GIT_DIR=" + os.DevNull

var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
	"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_CONFIG",
}

// withSetting returns c with a git setting that comes before those it has. The
// value stays out of the argument list.
func (c Command) withSetting(key, value string) Command {
	variable := fmt.Sprint("SKILLPM_GIT_SETTING_", len(c.Env))
	c.Args = append([]string{"--config-env=" + key + "=" + variable}, c.Args...)
	c.Env = append(slices.Clip(c.Env), variable+"="+value)
	return c
}

// Run returns git's output. If git fails, that comes with an *ExitError.
func (c Command) Run(ctx context.Context) ([]byte, error) {
	return c.run(ctx, &stderrTail{})
}

func (c Command) run(ctx context.Context, stderr *stderrTail) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if c.Idle > 0 {
		watchdog := time.AfterFunc(c.Idle, func() { cancel(stalled(c.Idle)) })
		defer watchdog.Stop()
		stderr.heard = func() { watchdog.Reset(c.Idle) }
	}

	var stdout bytes.Buffer
	cmd := c.prepare(ctx)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, &stdout, stderr
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	if c.showStderr {
		cmd.Stderr = io.MultiWriter(stderr, &stderrEcho{})
	}
	end := trace(ctx, c.describe)
	err := cmd.Run()
	end(exitOutcome(cmd.ProcessState))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = &ExitError{Status: exit.ExitCode(), Stderr: Redact(stderr.String())}
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return nil, ErrNotInstalled
	case errors.Is(err, exec.ErrWaitDelay):
		err = nil
	}
	return stdout.Bytes(), err
}

// prepare returns the process for c, without its standard streams.
func (c Command) prepare(ctx context.Context) *exec.Cmd {
	args := append([]string{"-c", "protocol.ext.allow=never", "-c", "core.fsmonitor=false"}, c.Args...)
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = c.Dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(kv string) bool {
		name, _, _ := strings.Cut(kv, "=")
		return !c.InHook && slices.Contains(repositoryVariables, name)
	})
	cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0")
	if c.Interactive {
		// A program that is killed at a password prompt leaves the terminal's echo off.
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	} else {
		cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never")
		detach(cmd)
	}
	cmd.Env = append(cmd.Env, c.Env...)
	// A credential daemon or an ssh master may outlive git and hold its pipes.
	cmd.WaitDelay = time.Second
	return cmd
}
