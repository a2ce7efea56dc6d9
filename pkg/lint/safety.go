package lint

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/skillpm/skillpm/pkg/skill"
)

func (c *checker) checkTriggers() error {
	inspection, err := c.files.Inspect()
	for _, t := range inspection.Triggers {
		switch at := (position{t.File, t.Line, t.Column}); t.Capability {
		case skill.HiddenUnicode:
			c.add(HiddenUnicode, at, "found %s: remove them", t.Text)
		case skill.InlineShell:
			c.add(InlineShell, at, "Claude Code may run %s as the skill loads, even from a code fence: if it is only an example, put a space after the !", quoteCommand(t))
		case skill.EncodedCommand:
			c.add(PipeToShell, at, "a decoded string is run, which hides what it does: write the command out")
		}
	}
	return err
}

// quoteCommand quotes a trigger's text. If that was cut short inside a word, the
// word goes too, since Redact would not recognize part of a secret.
func quoteCommand(t skill.Trigger) string {
	if strings.HasSuffix(t.Text, "…") {
		return quote(t.Text[:strings.LastIndexByte(t.Text, ' ')+1] + "…")
	}
	return quote(t.Text)
}

// pipePattern matches a download whose output a shell runs.
var pipePattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		source   = `\b(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod) +[^\s|]`
		wrapper  = `(?:(?:sudo|\S*env|-\w+|\w+=\S*) +)*(?:\S*/)?`
		shell    = `(?:(?:ba|z|da|k|fi|pw)?sh|iex|IEX|Invoke-Expression)(?:$|[^\w.-]|\.(?:$|\s))`
		language = `(?:python3?|node|perl|ruby)(?: +-(?:$|\s)| *(?:$|[\x60"');]))`
	)
	return regexp.MustCompile(source + `(?:[^\x60]*?[^\x60|])?\|\s*` + wrapper + `(?:` + shell + `|` + language + `)` +
		`|\b(?:(?:ba|z)?sh|eval|source|iex|IEX) +(?:-\w+ +)*["']?[$<]?\([^)]*?` + source)
})

// One of these is in every match of pipePattern.
var pipeKeywords = []string{"curl ", "wget ", "iwr ", "irm ", "Invoke-"}

var pipeStarts = sync.OnceValue(func() *wordStarts {
	starts := new(wordStarts)
	for _, keyword := range pipeKeywords {
		starts.add(keyword)
	}
	return starts
})

// checkPipes searches whole lines of a file, the first of which is line.
func (c *checker) checkPipes(file string, piece []byte, line int) {
	starts := pipeStarts()
	counted, done := 0, 0
	for hit := starts.next(piece, 0); hit < len(piece); hit = starts.next(piece, max(hit+1, done)) {
		if !slices.ContainsFunc(pipeKeywords, func(keyword string) bool { return bytes.HasPrefix(piece[hit:], []byte(keyword)) }) {
			continue
		}
		start := bytes.LastIndexByte(piece[:hit], '\n') + 1
		done = commandEnd(piece, hit)
		command := piece[start:done]
		if !bytes.ContainsAny(command, "|(") {
			continue
		}
		m := pipePattern().FindIndex(command)
		if m == nil {
			continue
		}
		at := start + m[0]
		line, counted = line+bytes.Count(piece[counted:at], []byte("\n")), at
		where := position{file, line, 1 + utf8.RuneCount(piece[bytes.LastIndexByte(piece[:at], '\n')+1:at])}
		c.add(PipeToShell, where, "a download is piped to a shell: ship the script in the skill, or pin it and check its hash first")
	}
}

// commandEnd returns the end of the line that holds at, with the lines that a
// backslash continues it on.
func commandEnd(piece []byte, at int) int {
	for {
		i := bytes.IndexByte(piece[at:], '\n')
		if i < 0 {
			return len(piece)
		}
		line := bytes.TrimRight(piece[at:at+i], " \r")
		if !bytes.HasSuffix(line, []byte(`\`)) {
			return at + len(line)
		}
		at += i + 1
	}
}
