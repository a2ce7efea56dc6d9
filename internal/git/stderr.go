package git

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/internal/text/printable"
)

const (
	maxStderrLines = 8
	maxStderrWidth = 1000
)

// A stderrTail keeps the last lines of git's standard error, without progress
// lines. It is bounded because a server can make git write there without end.
type stderrTail struct {
	heard func() // if set, called at each write
	lines []string
	line  []byte

	location string // the last Location header in an HTTP trace
}

var progressLine = lazy.Regexp(`^\s*$|^[\d:.]+ .*packet: |^(remote: )?(\w+ (objects|deltas|connectivity): +\d|Total \d)|^warning: filtering not`)

// httpTraceLine matches a line of GIT_TRACE_CURL, which may hold a secret header.
var httpTraceLine = lazy.Regexp(`^[\d:.]+ http\.c:\d+ +(?:<= Recv header: (?i:location): *(\S+))?`)

func (w *stderrTail) Write(p []byte) (int, error) {
	if w.heard != nil {
		w.heard()
	}
	for _, b := range p {
		if b == '\n' || b == '\r' {
			w.endLine()
		} else if len(w.line) < maxStderrWidth {
			w.line = append(w.line, b)
		}
	}
	return len(p), nil
}

func (w *stderrTail) endLine() {
	if len(w.line) == maxStderrWidth {
		// The cut may have parted a password from the @ that gives it away.
		w.line = w.line[:strings.LastIndexByte(string(w.line), ' ')+1]
	}
	if trace := httpTraceLine().FindSubmatch(w.line); trace != nil {
		w.location = cmp.Or(string(trace[1]), w.location)
	} else if !progressLine().Match(w.line) {
		w.lines = append(w.lines[max(0, len(w.lines)+1-maxStderrLines):], strings.TrimSpace(string(w.line)))
	}
	w.line = w.line[:0]
}

func (w *stderrTail) String() string {
	w.endLine()
	return strings.Join(w.lines, "\n")
}

var userInfo = lazy.Regexp(`(?i)((?:https?|socks\w*)://)[^/\s]+@`)

// Redact removes credentials from the URLs in text, such as those that an
// insteadOf or proxy setting put there.
func Redact(text string) string { return userInfo().ReplaceAllString(text, "$1") }

// maxShownStderr bounds what one program can put on the terminal.
const maxShownStderr = 64 << 10

// A stderrEcho passes a program's standard error on to ours, with control
// characters escaped, because a server may have written it.
type stderrEcho struct {
	muted atomic.Bool
	shown int
}

func (w *stderrEcho) Write(p []byte) (int, error) {
	if w.shown += len(p); !w.muted.Load() && w.shown <= maxShownStderr {
		fmt.Fprint(os.Stderr, printable.Text(string(p)))
	}
	return len(p), nil
}
