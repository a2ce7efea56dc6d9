package git

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
)

// An sshConnection runs git-upload-pack through the user's ssh, and logs in once.
//
// With protocol v2, one session serves every request. With v0 a session ends
// after one fetch, so the first is kept idle as OpenSSH's ControlMaster, and
// each fetch gets a new session on its connection. Where ssh cannot share a
// connection, the back end fetches enough the first time.
type sshConnection struct {
	client  *Client
	remote  string
	address sshAddress

	program *sshProgram
	server  *advertisement
	session *sshSession // ready for a request, or nil
	master  *sshSession // kept only for its connection, or nil
	fragile bool        // a request may end its session
}

// sshFailed is the exit status of ssh's own errors.
const sshFailed = 255

// errSSHWaits marks a stall after ssh has printed something, such as where to sign in.
var errSSHWaits = errors.New("ssh had said")

func (c *sshConnection) handshake(ctx context.Context) (_ *advertisement, err error) {
	if err := c.findProgram(ctx); err != nil {
		return nil, err
	}
	err = retry(ctx, func() error { return c.connect(ctx) })
	return c.server, err
}

func (c *sshConnection) findProgram(ctx context.Context) (err error) {
	if c.program == nil {
		c.program, err = newSSHProgram(ctx, c.client, c.address)
	}
	return err
}

// run runs a command line on the server, over the open connection if ssh can
// share it, and returns its short output.
func (c *sshConnection) run(ctx context.Context, line string) ([]byte, error) {
	err := c.findProgram(ctx)
	if err != nil {
		return nil, err
	}
	var out shortOutput
	cmd := c.program.remoteCommand(line, c.client.Interactive && !c.program.isShared())
	cmd.Stdout = &out
	if cmd.Interactive {
		cmd.showStderr = true
		c.client.onTerminal(func() { _, err = cmd.Run(ctx) })
	} else {
		cmd.Idle = c.client.processIdleTimeout()
		_, err = cmd.Run(ctx)
	}
	return out, err
}

// shortOutput collects a command's output, and fails past 64 KiB.
type shortOutput []byte

func (o *shortOutput) Write(p []byte) (int, error) {
	if len(*o)+len(p) > 64<<10 {
		return 0, errors.New("the server's answer is over the limit of 64 KiB")
	}
	*o = append(*o, p...)
	return len(p), nil
}

// connect opens a session. It takes the terminal if that is free. Otherwise it
// tries without, so that repositories that need no prompt connect in parallel.
func (c *sshConnection) connect(ctx context.Context) (err error) {
	withPrompts := func() { err = c.open(ctx, true) }
	if c.client.Interactive && !c.program.isShared() && c.client.terminal.TryLock() {
		c.client.onLockedTerminal(withPrompts)
	} else if err = c.open(ctx, false); c.client.Interactive && (diag.CodeOf(err) == diag.AccessDenied || errors.Is(err, errSSHWaits)) {
		c.client.onTerminal(withPrompts)
	}
	return err
}

func (c *sshConnection) open(ctx context.Context, interactive bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s, err := startSession(ctx, c.program.remoteCommand("git-upload-pack "+shellQuote(c.address.path), interactive))
	if err != nil {
		return err
	}
	idle := c.client.processIdleTimeout()
	if interactive {
		idle = 0 // the user may be typing
	}
	var server *advertisement
	err = s.exchange(ctx, idle, c.client.Progress, nil, func(p *response) (err error) {
		server, err = p.advertisement()
		return err
	})
	s.echo.muted.Store(true)
	if err == nil {
		c.session, c.server, c.fragile = s, server, c.fragile || !server.isV2()
		return nil
	}
	exit := s.end()
	if isTransient(err, busy) && exit.Stderr != "" {
		return fmt.Errorf("%w; %w: %s", err, errSSHWaits, strings.Join(exit.lines(), "; "))
	}
	if !errors.Is(err, errRefused) {
		return err
	}
	if !errors.Is(err, errNoAnswer) {
		exit.Stderr += "\n" + err.Error()
	}
	return classifyExit(c.remote, exit, false)
}

func (c *sshConnection) send(ctx context.Context, body []byte, read func(*response) error) error {
	return retry(ctx, func() error {
		if err := c.prepare(ctx); err != nil {
			return err
		}
		reusable := false
		err := c.session.exchange(ctx, c.client.processIdleTimeout(), c.client.Progress, body, func(p *response) error {
			err := read(p)
			reusable = err == nil && p.finish() && c.server.isV2()
			return err
		})
		if reusable {
			return nil
		}
		exit := c.session.end()
		c.session, c.fragile = nil, true
		switch {
		case !errors.Is(err, errNoAnswer):
			return err
		case exit.Status == sshFailed || exit.Stderr == "":
			// Servers also close a session that has been idle.
			return transientError{error: fmt.Errorf("the connection dropped: %w", exit)}
		}
		return fmt.Errorf("%w: %s", errRefused, strings.Join(exit.lines(), "; "))
	})
}

// prepare makes a session ready. It is not the master, if it might not last.
func (c *sshConnection) prepare(ctx context.Context) error {
	if c.session == nil {
		if err := c.connect(ctx); err != nil {
			return err
		}
	}
	if c.fragile && c.master == nil && c.program.isShared() {
		c.master, c.session = c.session, nil
		return c.connect(ctx)
	}
	return nil
}

func (c *sshConnection) servesOneFetch() bool { return !c.server.isV2() && !c.program.isShared() }

func (c *sshConnection) close() {
	for _, s := range []*sshSession{c.session, c.master} {
		if s != nil {
			_ = s.end()
		}
	}
	if c.program != nil {
		c.program.close()
	}
	c.session, c.master = nil, nil
}
