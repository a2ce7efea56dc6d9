// Package textpos converts between offsets in a text and lines and columns.
package textpos

import (
	"strings"
	"unicode/utf8"
)

// Offset returns the index in text of a line and a column in code points,
// both counted from 1. A position past the end of a line is that line's end.
func Offset(text string, line, column int) int {
	at := 0
	for ; line > 1 && at < len(text); line-- {
		at = NextLine(text, at)
	}
	for ; column > 1 && at < len(text) && text[at] != '\n'; column-- {
		_, size := utf8.DecodeRuneInString(text[at:])
		at += size
	}
	return at
}

// A Cursor turns offsets in a text into positions, in one pass if they ascend.
type Cursor struct {
	text                        string
	firstLine, at, line, column int
}

// NewCursor returns a Cursor over text, which starts on firstLine.
func NewCursor(text string, firstLine int) *Cursor {
	return &Cursor{text: text, firstLine: firstLine, line: firstLine, column: 1}
}

// At returns the line, and the column in code points, of an offset.
func (c *Cursor) At(offset int) (line, column int) {
	if offset < c.at {
		*c = *NewCursor(c.text, c.firstLine)
	}
	passed := c.text[c.at:offset]
	if i := strings.LastIndexByte(passed, '\n'); i >= 0 {
		c.line, c.column, passed = c.line+strings.Count(passed, "\n"), 1, passed[i+1:]
	}
	c.at, c.column = offset, c.column+utf8.RuneCountInString(passed)
	return c.line, c.column
}

// NextLine returns the offset of the line after the one that holds at.
func NextLine(text string, at int) int {
	if i := strings.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(text)
}
