package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/skillpm/skillpm/internal/text/textpos"
	"github.com/skillpm/skillpm/pkg/skill"
	"github.com/skillpm/skillpm/pkg/tokens"
)

const maxBodyLines = 500

// guessBody returns the body of a SKILL.md that cannot be parsed, and its first
// line, so that one run reports all that is wrong.
func guessBody(text string) (string, int) {
	body := strings.TrimLeft(text, "\uFEFF \t\n")
	if !utf8.ValidString(body) {
		return "", 0
	}
	if strings.HasPrefix(body, "---") {
		_, body, _ = strings.Cut(body, "\n---\n")
		body = strings.TrimLeft(body, " \t\n")
	}
	return strings.TrimSpace(body), 1 + strings.Count(text[:len(text)-len(body)], "\n")
}

// lazyTally counts body at most once, and only if a count is needed.
func lazyTally(body string) func() tokens.Tally {
	return sync.OnceValue(func() tokens.Tally { return tokens.NewTally(body) })
}

func (c *checker) checkBody(body string, line int, tally func() tokens.Tally) {
	c.checkLinks(skill.FileName, c.text[textpos.Offset(c.text, line, 1):], line)
	c.checkCode(body, line)
	at := position{skill.FileName, line, 1}
	limit := cmp.Or(c.cfg.MaxBodyTokens, DefaultMaxBodyTokens)
	if count := c.report.Tokens.Body; count > limit && c.cfg.severity(BodyTokens) != Off {
		c.add(BodyTokens, at, "the body has %d tokens (o200k_base), over the limit of %d: `skillpm split` moves detail into files under references/%s",
			count, limit, heaviestSections(body, tally()))
	}
	if lines := 1 + strings.Count(body, "\n"); lines > maxBodyLines {
		c.add(BodyLines, at, "the body has %d lines, over the advised %d: move detail into files under references/", lines, maxBodyLines)
	}
}

// heaviestSections names the largest sections at the first level of heading
// that divides the body, as the end of a message.
func heaviestSections(body string, tally tokens.Tally) string {
	sections := skill.Sections(body)
	var parts []skill.Section
	for level := 1; level <= 6 && len(parts) < 2; level++ {
		if atLevel := slices.DeleteFunc(slices.Clone(sections), func(s skill.Section) bool { return s.Level != level }); len(atLevel) > 0 {
			parts = atLevel
		}
	}
	var weights []weight
	start, line := 0, 1
	for _, s := range parts {
		start, line = start+textpos.Offset(body[start:], s.Line-line+1, 1), s.Line
		weights = append(weights, weight{quote(s.Title), tally.Count(start, start+len(s.Text))})
	}
	if len(weights) == 0 {
		return ""
	}
	return "; the heaviest sections are " + heaviest(weights)
}

type weight struct {
	name   string
	tokens int
}

// heaviest lists the top three of weights, which it sorts.
func heaviest(weights []weight) string {
	slices.SortStableFunc(weights, func(a, b weight) int { return cmp.Compare(b.tokens, a.tokens) })
	var names []string
	for _, w := range weights[:min(len(weights), 3)] {
		names = append(names, fmt.Sprintf("%s (%d)", w.name, w.tokens))
	}
	return strings.Join(names, ", ")
}
