package lint

import (
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/internal/text/textpos"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Fix returns the SKILL.md in data with its fixable findings repaired, and the
// rule of each repair. No repair changes what the file means, and no other
// byte changes. Rules that are off in cfg are left alone.
func Fix(data []byte, cfg Config) ([]byte, []Rule) {
	doc, err := skill.Parse(data)
	if err != nil {
		return data, nil
	}
	var fixed []Rule
	wanted := func(rule Rule) bool {
		if cfg.severity(rule) == Off {
			return false
		}
		fixed = append(fixed, rule)
		return true
	}

	text, _ := strings.CutPrefix(string(data), "\uFEFF")
	mark := string(data[:len(data)-len(text)])
	if doc.ByteOrderMark && wanted(ByteOrderMark) {
		mark = ""
	}
	values := slices.DeleteFunc(slices.Clone(doc.Recovered), func(r skill.Recovery) bool { return !isPlainText(r) })
	if hint, ok := bracketedHint(doc, text); ok {
		values = append(values, hint)
	}
	for _, r := range values { // quoting moves no line, so the positions hold
		start := textpos.Offset(text, r.Line, r.Column)
		if r.Text = asWritten(text[start:], r.Text); r.Text != "" && wanted(UnquotedValue) {
			text = text[:start] + r.Quoted() + text[start+len(r.Text):]
		}
	}
	if doc.LeadingSpace && wanted(LeadingBlankLine) {
		text = strings.TrimLeft(text, " \t\r\n")
	}

	repaired := []byte(mark + text)
	if after, err := skill.Parse(repaired); err != nil || after.Name != doc.Name || after.Description != doc.Description || after.Body != doc.Body {
		return data, nil
	}
	return repaired, fixed
}

// asWritten returns the prefix of text that equals value once CRLF is read as
// LF, or "" if there is none.
func asWritten(text, value string) string {
	at := 0
	for i := range len(value) {
		if value[i] == '\n' && strings.HasPrefix(text[at:], "\r\n") {
			at++
		}
		if at == len(text) || text[at] != value[i] {
			return ""
		}
		at++
	}
	return text[:at]
}

// isPlainText reports whether a recovered value was clearly meant as plain
// text, and not as a mistyped quoted string, list or mapping.
func isPlainText(r skill.Recovery) bool {
	switch first, last := r.Text[0], r.Text[len(r.Text)-1]; first {
	case '"', '\'':
		return last != first && strings.Count(r.Text, r.Text[:1])%2 == 0
	case '[', '{':
		return r.Key == "argument-hint" || r.Key == "description" || r.Key == "when_to_use"
	case '|', '>':
		return !strings.Contains(r.Text, "\n")
	}
	return !holdsKeyLine().MatchString(r.Text)
}

// A line like this within a value is more likely a key with a stray indent.
var holdsKeyLine = lazy.Regexp(`\n\s*[a-z][a-z_-]*:(?:\s|$)`)

// bracketedHint finds an argument-hint such as [file], which is valid YAML but
// is meant as text.
func bracketedHint(doc *skill.Document, text string) (skill.Recovery, bool) {
	hint := doc.YAML.Lookup("argument-hint")
	if hint == nil || !isCollection(hint) {
		return skill.Recovery{}, false
	}
	written, _, _ := strings.Cut(text[textpos.Offset(text, hint.Line, hint.Column):], "\n")
	written = strings.TrimSpace(written)
	ok := strings.HasPrefix(written, "[") && strings.IndexByte(written, ']') == len(written)-1 && !strings.ContainsAny(written, `"'#&*`)
	return skill.Recovery{Line: hint.Line, Column: hint.Column, Text: written}, ok
}
