package skill

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable returns s as one line that a terminal shows and does not obey:
// control characters, bidirectional overrides, tag characters and invalid
// bytes are written as Go escapes. Flag emoji, though spelled with tags, stay.
func Printable(s string) string { return escape(s, "") }

// PrintableText is Printable for text of many lines. It keeps tabs and line
// ends, with CRLF read as LF.
func PrintableText(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t") }

// IsUnprintable reports whether Printable escapes r.
func IsUnprintable(r rune) bool {
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || isBidiControl(r) || isTag(r)
}

// isBidiControl covers embeddings, overrides and isolates, but not the marks
// that ordinary right-to-left text needs.
func isBidiControl(r rune) bool {
	return '\u202A' <= r && r <= '\u202E' || '\u2066' <= r && r <= '\u2069'
}

func isTag(r rune) bool { return 0xE0000 <= r && r <= 0xE007F }

func escape(s, keep string) string {
	var b strings.Builder
	b.Grow(len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == blackFlag:
			size = max(size, flagLength(s))
			b.WriteString(s[:size])
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case IsUnprintable(r) && !strings.ContainsRune(keep, r):
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		default:
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}
