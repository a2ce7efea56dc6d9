package catalog

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/skillpm/skillpm/internal/text/printable"
)

// A Format is a way to write a result. The zero value means Markdown.
type Format string

// The formats.
const (
	Markdown Format = "md"
	XML      Format = "xml" // for the index only
	JSON     Format = "json"
)

func (f Format) check(supported ...Format) error {
	if f != "" && !slices.Contains(supported, f) {
		return fmt.Errorf("the format %q is not one of %q", f, supported)
	}
	return nil
}

// A document is a whole result in JSON. Its members are in alphabetical
// order, so that passing it through a map changes no byte.
type document[T any] struct {
	Instruction string `json:"instruction,omitempty"`
	Skills      []T    `json:"skills"`
	Unlisted    int    `json:"unlisted,omitempty"` // skills that an index has no room for
}

func (d document[T]) String() string {
	if d.Skills == nil {
		d.Skills = []T{}
	}
	data, err := printable.JSON(d)
	if err != nil {
		panic(err) // only a type that has no JSON form can fail
	}
	return string(data)
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

var xmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\uFFFE", "\uFFFD", "\uFFFF", "\uFFFD")

// xmlText makes s one line of character data. Quotes and apostrophes are
// legal there, and escaping them would only cost tokens.
func xmlText(s string) string { return xmlEscaper.Replace(printable.Line(s)) }

// markdownText makes s inert within a line of Markdown. It cannot open or
// close a tag or a comment, be a link or an image, or be an @path that an
// agent reading AGENTS.md would import. Emphasis and code spans end with
// their line, so they are left as they are.
func markdownText(s string) string {
	s = printable.Line(s)
	var b strings.Builder
	previous := ' '
	for i, r := range s {
		switch {
		case r == '<':
			b.WriteString("&lt;")
		case r == '>' && strings.HasSuffix(s[:i], "--"):
			b.WriteString("&gt;")
		case r == '(' && previous == ']',
			r == '@' && !unicode.IsLetter(previous) && !unicode.IsDigit(previous),
			r == '\\' && strings.IndexAny(s[i+1:], `\@`) == 0:
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
		previous = r
	}
	return b.String()
}
