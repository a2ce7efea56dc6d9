package skill

import (
	"strings"
	"unicode/utf8"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/internal/text/textpos"
)

// A Recovery is a value that was not YAML, and was read as plain text.
type Recovery struct {
	Key          string
	Line, Column int    // where the value starts in the file
	Text         string // the value as written, with LF between its lines
}

// Quoted returns the YAML for the same text, on the same lines.
func (r Recovery) Quoted() string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(r.Text) + `"`
}

var (
	keyPattern    = lazy.Regexp(`^( *(?:- +)*)([\pL\pN_][\pL\pN_.-]*|"[^"]*"|'[^']*'|<<)[ \t]*:(?:[ \t]+|$)`)
	opensChildren = lazy.Regexp(`^(?:[&!]\S*[ \t]*)*(?:#.*)?$`)
	unknownAnchor = lazy.Regexp(`unknown anchor '(.*)' referenced`)
)

// An entry is a "key: value" found by its indentation alone, which works even
// where the block around it is not YAML.
type entry struct {
	key        string
	indent     int
	start, end int // the value's offsets in the block, without white space around it
}

// entryAt reads the entry whose line starts at offset at.
func entryAt(block string, at int) (entry, bool) {
	first, rest, _ := strings.Cut(block[at:], "\n")
	m := keyPattern().FindStringSubmatch(strings.TrimSuffix(first, "\r"))
	if m == nil {
		return entry{}, false
	}
	e := entry{key: strings.Trim(m[2], `"'`), indent: len(m[1]), start: at + len(m[0]), end: at + len(first)}
	next := e.end + 1
	for line := range strings.Lines(rest) {
		next += len(line)
		text := strings.TrimLeft(line, " \t\r\n")
		if text == "" || text[0] == '#' {
			continue
		}
		if len(line)-len(text) <= e.indent && text[0] != '}' && text[0] != ']' {
			break
		}
		e.end = next
	}
	e.end = e.start + len(strings.TrimRight(block[e.start:e.end], " \t\r\n"))
	e.start = e.end - len(strings.TrimLeft(block[e.start:e.end], " \t\r\n"))
	return e, true
}

// quoteBrokenValues puts quotes around each value that is not YAML by itself.
// No line moves, so positions in the result are those of the file.
func quoteBrokenValues(block string, fenceLine int) (string, []Recovery) {
	var repaired strings.Builder
	var recovered []Recovery
	copied := 0
	for at := 0; at < len(block); at = textpos.NextLine(block, at) {
		e, ok := entryAt(block, at)
		if !ok || e.holdsEntries(block, at) {
			continue
		}
		if e.isBroken(block, at) {
			before := block[:e.start]
			r := Recovery{
				Key:    e.key,
				Line:   fenceLine + 1 + strings.Count(before, "\n"),
				Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
				Text:   block[e.start:e.end],
			}
			recovered = append(recovered, r)
			repaired.WriteString(block[copied:e.start] + r.Quoted())
			copied = e.end
		}
		at = e.end
	}
	return repaired.String() + block[copied:], recovered
}

// holdsEntries reports whether the value is a nested mapping or list, whose
// own values are the ones to check.
func (e entry) holdsEntries(block string, at int) bool {
	first, _, _ := strings.Cut(block[e.start:e.end], "\n")
	if e.start < textpos.NextLine(block, at) {
		return opensChildren().MatchString(first) && (first == "" || first[0] != '!' || e.end > textpos.NextLine(block, at))
	}
	return keyPattern().MatchString(first) || strings.HasPrefix(first, "-") || strings.HasPrefix(first, "#")
}

func (e entry) isBroken(block string, at int) bool {
	_, err := decodeYAML(block[at:e.end])
	if err == nil {
		return false
	}
	m := unknownAnchor().FindStringSubmatch(err.Error())
	return m == nil || !strings.Contains(block[:at], "&"+m[1])
}
