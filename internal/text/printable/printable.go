// Package printable escapes text from skills and servers, so that a terminal
// shows it and does not obey it.
package printable

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Line returns s as one line that a terminal shows and does not obey:
// control characters, bidirectional overrides, tag characters and invalid
// bytes are written as Go escapes. Flag emoji, though spelled with tags, stay.
func Line(s string) string { return escape(s, "") }

// Text is Line for text of many lines. It keeps tabs and line
// ends, with CRLF read as LF.
func Text(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t") }

// Clip cuts s to at most size bytes of whole characters, and marks a cut with an ellipsis.
func Clip(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return strings.ToValidUTF8(s[:size], "") + "…"
}

// NeedsEscape reports whether Line escapes r.
func NeedsEscape(r rune) bool {
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || IsBidiControl(r) || IsTag(r)
}

// IsBidiControl reports whether r changes the direction of text. It covers
// embeddings, overrides and isolates, but not the marks that ordinary
// right-to-left text needs.
func IsBidiControl(r rune) bool {
	return '\u202A' <= r && r <= '\u202E' || '\u2066' <= r && r <= '\u2069'
}

// IsTag reports whether r is one of the invisible Unicode tag characters.
func IsTag(r rune) bool { return 0xE0000 <= r && r <= 0xE007F }

func escape(s, keep string) string {
	var b strings.Builder
	b.Grow(len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == blackFlag:
			size = max(size, FlagLength(s))
			b.WriteString(s[:size])
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case NeedsEscape(r) && !strings.ContainsRune(keep, r):
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		default:
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

const blackFlag = '\U0001F3F4'

// The flags of England, Scotland and Wales are the only emoji spelled with tag
// characters. Anything else after a black flag is hidden text.
var flagEmoji = []string{
	"\U0001F3F4\U000E0067\U000E0062\U000E0065\U000E006E\U000E0067\U000E007F",
	"\U0001F3F4\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
	"\U0001F3F4\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F",
}

// FlagLength returns the length of the flag emoji that s starts with, or 0.
func FlagLength(s string) int {
	for _, flag := range flagEmoji {
		if strings.HasPrefix(s, flag) {
			return len(flag)
		}
	}
	return 0
}

// JSON encodes value, indented by two spaces. The characters that
// are legal in JSON but that a terminal would obey are escaped, so the text
// is safe to print and still decodes to the same value.
func JSON[T any](value T) ([]byte, error) {
	var raw, safe bytes.Buffer
	enc := json.NewEncoder(&raw)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(value); err != nil {
		return nil, err
	}
	text, copied := strings.ToValidUTF8(raw.String(), "\uFFFD"), 0
	safe.Grow(len(text))
	for at, r := range text {
		if ' ' <= r && r <= '~' || r == '\n' || !NeedsEscape(r) {
			continue
		}
		safe.WriteString(text[copied:at])
		_, size := utf8.DecodeRuneInString(text[at:])
		copied = at + size
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	safe.WriteString(text[copied:])
	return safe.Bytes(), nil
}
