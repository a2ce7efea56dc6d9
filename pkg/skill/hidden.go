package skill

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/skillpm/skillpm/internal/text/printable"
)

const tagBase = 0xE0000

// mayHide is a quick check for a tag character or a bidirectional control.
func mayHide(text []byte) bool {
	if bytes.Contains(text, []byte("\xF3\xA0")) {
		return true
	}
	for {
		i := bytes.IndexByte(text, 0xE2)
		if i < 0 {
			return false
		}
		if r, _ := utf8.DecodeRune(text[i:]); printable.IsBidiControl(r) {
			return true
		}
		text = text[i+1:]
	}
}

// maxHiddenLines limits the triggers for one file. The last trigger covers all
// remaining lines.
const maxHiddenLines = 100

// A hiddenScan gathers the hidden Unicode of one file, a trigger for each line.
type hiddenScan struct {
	file     string
	triggers []Trigger
}

func (h *hiddenScan) scan(piece []byte, line int) {
	if !mayHide(piece) {
		return
	}
	for text := range bytes.Lines(piece) {
		if mayHide(text) {
			h.scanLine(strings.TrimRight(string(text), "\r\n"), line)
		}
		line++
	}
}

func (h *hiddenScan) scanLine(text string, line int) {
	// Right-to-left text needs embeddings and isolates, but not overrides.
	rightToLeft := strings.ContainsFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam)
	})
	var decoded []byte
	var controls []string
	first := -1
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case printable.IsTag(r):
			decoded = append(decoded, byte(r-tagBase))
		case r == '\u202D' || r == '\u202E' || printable.IsBidiControl(r) && !rightToLeft:
			if name := fmt.Sprintf("%U", r); !slices.Contains(controls, name) {
				controls = append(controls, name)
			}
		default:
			i += max(size, printable.FlagLength(text[i:]))
			continue
		}
		if first < 0 {
			first = i
		}
		i += size
	}
	if first < 0 {
		return
	}

	var shown []string
	identity := string(decoded)
	if len(decoded) > 0 {
		shown = append(shown, "invisible tag characters that spell "+strconv.Quote(printable.Clip(identity, 2000)))
	}
	if len(controls) > 0 {
		shown = append(shown, "characters that reorder the text on screen ("+strings.Join(controls, ", ")+")")
		identity = text // what they do depends on the rest of the line
	}
	if len(h.triggers) > maxHiddenLines {
		last := &h.triggers[maxHiddenLines]
		last.Text, last.ID = "hidden characters, on this line and on later ones", digest(last.ID, identity)
		return
	}
	h.triggers = append(h.triggers, Trigger{
		Capability: HiddenUnicode,
		File:       h.file,
		Line:       line,
		Column:     1 + utf8.RuneCountInString(text[:first]),
		Text:       strings.Join(shown, ", and "),
		ID:         digest(string(HiddenUnicode), h.file, identity),
	})
}

// escapedHidden finds hidden Unicode written as YAML escapes. Such a file is
// plain ASCII, but an agent reads the decoded text.
func escapedHidden(n *yaml.Node) []runner {
	var found []runner
	if n.Style&yaml.DoubleQuotedStyle != 0 {
		var h hiddenScan
		h.scan([]byte(n.Value), n.Line)
		for _, t := range h.triggers {
			found = append(found, runner{HiddenUnicode, n.Line, n.Column, t.Text})
		}
	}
	for _, inner := range n.Content {
		found = append(found, escapedHidden(inner)...)
	}
	return found
}

// digest identifies a list of strings.
func digest(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}
