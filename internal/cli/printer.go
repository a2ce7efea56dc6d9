package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/text/printable"
)

// A printer writes all of skillpm's output. Results go to stdout, and
// everything else to stderr. It escapes all text, so callers need not know
// which came from a skill or a server.
type printer struct {
	stdout, stderr *stream
	json           bool       // results are one object, printed by finish
	object         jsonObject // what JSON has gathered so far
	progress       *progress  // also orders the lines of parallel work
	dryRun         bool       // the object says so
	global         bool       // the commands in hints need -g
	project        string     // under -r, the path of the one that is being worked on
	quiet          bool       // no warnings, notes or hints
	mute           bool       // nor the lines that report a change
	afterwards     []func()

	mu       sync.Mutex
	warnings []jsonWarning
}

// A stream is stdout or stderr.
type stream struct {
	w      io.Writer
	width  int // 0 unless it is a terminal
	colour bool
	err    error // the first failed write
}

func (s *stream) Write(p []byte) (int, error) {
	n, err := s.w.Write(p)
	s.err = cmp.Or(s.err, err)
	return n, err
}

func newPrinter(stdout, stderr *os.File) *printer {
	p := &printer{stdout: newStream(stdout), stderr: newStream(stderr)}
	p.progress = &progress{screen: p.stderr, remotes: map[string]int{}}
	return p
}

func newStream(f *os.File) *stream {
	s := &stream{w: f}
	if width, _, err := term.GetSize(int(f.Fd())); err == nil {
		s.width = cmp.Or(width, 80)
		s.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	return s
}

// A style is an ANSI colour or text attribute.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// A span is a piece of a line in one style.
type span struct {
	style style
	text  string
}

func (s *stream) render(spans ...span) string {
	var b strings.Builder
	for _, sp := range spans {
		text := printable.Line(sp.text)
		if s.colour && sp.style != plain && text != "" {
			text = "\x1b[" + string(sp.style) + "m" + text + "\x1b[0m"
		}
		b.WriteString(text)
	}
	return inert(b.String())
}

// inert keeps a CI runner from taking a line of its log for a command. GitHub's
// obeys a line that starts with "::", and "##[" anywhere; Azure's obeys "##vso[".
func inert(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, ":", `\x3a`, 1)
	}
	return escapeLogCommands(line)
}

// escapeLogCommands uses an escape that is also valid in a JSON string.
func escapeLogCommands(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "##[", `##\u005b`), "##vso[", `##vso\u005b`)
}

// Annotate prints workflow commands for GitHub Actions, which the caller has escaped.
func (p *printer) Annotate(commands ...string) {
	for _, command := range commands {
		p.progress.print(p.stdout, escapeLogCommands(command)+"\n")
	}
}

// Line prints one line of the result.
func (p *printer) Line(spans ...span) {
	if !p.json && !p.mute {
		p.progress.print(p.stdout, p.stdout.render(spans...)+"\n")
	}
}

// Linef prints one plain line of the result.
func (p *printer) Linef(format string, args ...any) {
	p.Line(span{plain, fmt.Sprintf(format, args...)})
}

// Text prints a result of many lines, such as a skill's body.
func (p *printer) Text(text string) {
	if !p.json {
		p.progress.print(p.stdout, printable.Text(text))
	}
}

// errLine prints one line on stderr.
func (p *printer) errLine(spans ...span) {
	p.progress.print(p.stderr, p.stderr.render(spans...)+"\n")
}

// message prints text behind label on stderr. On a terminal, it breaks the text between words.
func (p *printer) message(label span, text string) {
	indent := min(runewidth.StringWidth(label.text), len("warning: "))
	var all strings.Builder
	for _, line := range fold(text, p.stderr.width-indent) {
		all.WriteString(p.stderr.render(label, span{plain, line}) + "\n")
		label = span{plain, strings.Repeat(" ", indent)}
	}
	p.progress.print(p.stderr, all.String())
}

// fold breaks text at spaces into lines of at most width columns, if width is
// positive. A word is never broken, and nor is a command in backquotes, so that
// it can be copied.
func fold(text string, width int) []string {
	if width <= 0 {
		return []string{text}
	}
	var lines []string
	line := ""
	for _, word := range regexp.MustCompile(unbreakable).FindAllString(text, -1) {
		if line != "" && runewidth.StringWidth(line+word) > width {
			lines, line, word = append(lines, line), "", strings.TrimLeft(word, " ")
		}
		line += word
	}
	return append(lines, line)
}

// unbreakable matches a word, with the spaces before it.
const unbreakable = " *(?:`[^`]*`|[^ ])+"

// remark is message for what --quiet leaves out.
func (p *printer) remark(label span, text string) {
	if !p.quiet {
		p.message(label, text)
	}
}

// trace prints one line of --verbose.
func (p *printer) trace(e git.Event) {
	p.errLine(span{dim, fmt.Sprintf("trace: %s (%s, %d ms)", e.What, e.Outcome, e.Took.Milliseconds())})
}

// Notef tells the user something that is neither a result nor a problem.
func (p *printer) Notef(format string, args ...any) {
	p.remark(span{}, fmt.Sprintf(format, args...))
}

// Warnf reports a problem that does not fail the command.
func (p *printer) Warnf(format string, args ...any) {
	p.remark(span{yellow, "warning: "}, fmt.Sprintf(format, args...))
}

// Hintf gives the next step.
func (p *printer) Hintf(format string, args ...any) {
	p.remark(span{cyan, "hint: "}, p.scoped(fmt.Sprintf(format, args...)))
}

// scoped adds this run's scope flag to the commands in a hint, so that they act
// on the same skills. A command that has -g already stays as it is.
func (p *printer) scoped(hint string) string {
	const command, personal = "`skillpm ", "`skillpm -g "
	scoped := command
	if p.global {
		scoped = personal
	} else if p.project != "" && p.project != "." {
		scoped += "-C " + diag.Quote(p.project) + " "
	}
	return strings.NewReplacer(personal, personal, command, scoped).Replace(hint)
}

// problem prints err behind label, with its details and hint if it has any.
func (p *printer) problem(label span, err error) {
	if p.project != "" && p.project != "." {
		label.text += p.project + ": "
	}
	p.message(label, err.Error())
	if e, ok := errors.AsType[*diag.Error](err); ok {
		for _, line := range e.Details {
			p.errLine(span{plain, "  " + line})
		}
		if e.Hint != "" {
			p.message(span{cyan, "hint: "}, p.scoped(e.Hint))
		}
	}
}

// later queues a message until the result has been printed.
func (p *printer) later(advise func()) { p.afterwards = append(p.afterwards, advise) }

// advise prints the queued messages.
func (p *printer) advise() {
	for _, message := range p.afterwards {
		message()
	}
	p.afterwards = nil
}

// finish prints the advice, the command's error and its JSON. It returns err,
// or else the reason that the result could not be written.
func (p *printer) finish(err error) error {
	p.advise()
	if p.json {
		err = cmp.Or(err, p.flushJSON(err))
	}
	if err == nil && p.stdout.err != nil {
		err = fmt.Errorf("cannot write the result: %w", p.stdout.err)
	}
	if err != nil {
		p.problem(span{red, "error: "}, err)
	}
	return err
}
