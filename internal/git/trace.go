package git

import (
	"context"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/text/lazy"
)

// An Event is a request or a run of git or ssh that has ended.
//
// It is made from the request line or the arguments alone. Headers, the
// environment, input, output and error messages are never part of it, since any
// of them may hold a secret.
type Event struct {
	What    string // such as "GET https://host/path" or "git ls-files -z"
	Outcome string // such as "200" or "exit 1"
	Took    time.Duration
}

type traceKey struct{}

// WithTrace returns a context in which each Event is passed to report, which
// may be called concurrently.
func WithTrace(ctx context.Context, report func(Event)) context.Context {
	return context.WithValue(ctx, traceKey{}, report)
}

// trace starts an Event. Only the first call of end reports it.
func trace(ctx context.Context, describe func() string) (end func(outcome string)) {
	report, ok := ctx.Value(traceKey{}).(func(Event))
	if !ok {
		return func(string) {}
	}
	var once sync.Once
	start := time.Now()
	return func(outcome string) { once.Do(func() { report(Event{describe(), outcome, time.Since(start)}) }) }
}

// traceRequest sends req. Its Event lasts until the body of the answer is closed.
func (c *Client) traceRequest(transport http.RoundTripper, req *http.Request) (*http.Response, error) {
	end := trace(req.Context(), func() string {
		return req.Method + " " + req.URL.Scheme + "://" + req.URL.Host + c.secrets.redactText(req.URL.EscapedPath())
	})
	resp, err := transport.RoundTrip(req)
	if err != nil {
		end("no answer")
		return nil, err
	}
	resp.Body = tracedBody{resp.Body, func() { end(strconv.Itoa(resp.StatusCode)) }}
	return resp, nil
}

type tracedBody struct {
	io.ReadCloser
	closed func()
}

func (b tracedBody) Close() error {
	defer b.closed()
	return b.ReadCloser.Close()
}

// describe returns the command line without the settings that come first, which
// may hold a login or the user's own ssh command, and with its addresses cut down.
func (c Command) describe() string {
	args := slices.Clone(c.Args)
	for len(args) > 1 && (args[0] == "-c" || strings.HasPrefix(args[0], "--config-env=")) {
		if args[0] == "-c" {
			args = args[1:]
		}
		args = args[1:]
	}
	program := "git"
	if len(args) > 0 && args[0] == sshAlias {
		program, args = "ssh", args[1:]
	}
	for i, arg := range args {
		args[i] = PublicAddress(arg)
	}
	return program + " " + diag.Quote(args...)
}

var urlParts = lazy.Regexp(`(?s)^([\w+:]+://)(?:[^/]*@)?([^?#]*).*`)

// PublicAddress returns a URL without its user, password, query and fragment.
// It returns any other text as it is.
func PublicAddress(address string) string { return urlParts().ReplaceAllString(address, "$1$2") }

func exitOutcome(state *os.ProcessState) string {
	if state == nil {
		return "not started"
	} else if !state.Exited() {
		return "stopped"
	}
	return "exit " + strconv.Itoa(state.ExitCode())
}
