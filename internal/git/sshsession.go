package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os/exec"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
)

// An sshSession is a running ssh, with pipes to the command on the server.
type sshSession struct {
	cmd    *exec.Cmd
	kill   func()
	line   string // the command on the server, for a trace
	ended  func(outcome string)
	stdin  io.WriteCloser
	stdout *watchedReader
	reader *bufio.Reader // of stdout
	stderr stderrTail
	echo   stderrEcho // shows stderr while ssh has the terminal
}

// startSession starts c. It outlives ctx, until end is called. If skillpm is
// killed, the pipes close, and that ends it too.
func startSession(ctx context.Context, c Command) (*sshSession, error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s := &sshSession{cmd: c.prepare(ctx), line: c.Args[len(c.Args)-1], ended: trace(ctx, c.describe)}
	s.echo.muted.Store(!c.Interactive)
	s.cmd.Stderr = io.MultiWriter(&s.stderr, &s.echo)
	stdin, inErr := s.cmd.StdinPipe()
	stdout, outErr := s.cmd.StdoutPipe()
	err := cmp.Or(inErr, outErr)
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		cancel()
		if errors.Is(err, exec.ErrNotFound) {
			err = ErrNotInstalled
		}
		return nil, err
	}
	s.stdin, s.stdout = stdin, &watchedReader{ReadCloser: stdout}
	s.reader = bufio.NewReader(s.stdout)
	s.kill = func() {
		cancel()
		_ = errors.Join(stdin.Close(), stdout.Close())
	}
	return s, nil
}

// exchange sends body and hands the answer to read. It kills the session if
// ctx ends, or if idle is set and the server is silent for that long.
func (s *sshSession) exchange(ctx context.Context, idle time.Duration, progress Progress, body []byte, read func(*response) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(ctx, s.kill)()
	idle = cmp.Or(idle, math.MaxInt64)
	watchdog := time.AfterFunc(idle, func() { cancel(stalled(idle)) })
	defer watchdog.Stop()
	s.stdout.saw = func(n int) {
		watchdog.Reset(idle)
		progress.Received(n)
	}
	if len(body) > 0 {
		defer trace(ctx, func() string { return "ssh request to " + s.line })("ended")
		_, _ = s.stdin.Write(body) // if the server has hung up, its answer says why
	}
	if err := read(newResponse(s.reader)); err != nil {
		return cmp.Or(context.Cause(ctx), explainRead(err))
	}
	return nil
}

// end stops the session, and returns its exit status and last words.
func (s *sshSession) end() *ExitError {
	defer s.kill()
	defer time.AfterFunc(2*time.Second, s.kill).Stop()
	_, _ = s.stdin.Write(pktline.FlushPkt) // without it, the server logs an error
	_ = errors.Join(s.stdin.Close(), s.stdout.Close(), s.cmd.Wait())
	s.ended(exitOutcome(s.cmd.ProcessState))
	return &ExitError{Status: s.cmd.ProcessState.ExitCode(), Stderr: Redact(s.stderr.String())}
}
