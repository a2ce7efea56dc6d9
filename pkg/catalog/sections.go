package catalog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/skillpm/skillpm/internal/text/suggest"
	"github.com/skillpm/skillpm/pkg/skill"
	"github.com/skillpm/skillpm/pkg/tokens"
)

// A heading is one line of a table of contents.
type heading struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	Depth  int    `json:"depth"`  // how many sections it lies within
	Tokens int    `json:"tokens"` // of the section as it is loaded

	text string
}

// contents are the sections of a document, in order.
type contents []heading

// contentsOf numbers the sections from 1. Text before the first is section 0,
// so that all of a document can be reached in parts.
func contentsOf(markdown string) contents {
	var all contents
	var open []int // the levels of the enclosing sections
	for i, s := range skill.Sections(markdown) {
		if i == 0 {
			before := strings.SplitN(markdown, "\n", s.Line)[:s.Line-1]
			if opening := strings.TrimSpace(strings.Join(before, "\n")); opening != "" {
				all = append(all, heading{Title: "(opening text)", text: opening})
			}
		}
		open = slices.DeleteFunc(open, func(level int) bool { return level >= s.Level })
		all = append(all, heading{Number: i + 1, Title: s.Title, Depth: len(open), text: s.Text})
		open = append(open, s.Level)
	}
	return all
}

// SectionNumber returns the number that a table of contents gives the section
// with that number or title. The error is a [*NotFoundError].
func SectionNumber(markdown, typed string) (int, error) {
	if err := checkLength(KindSection, typed); err != nil {
		return 0, err
	}
	found, err := contentsOf(markdown).section(typed)
	if err != nil {
		return 0, err
	}
	return found[0].Number, nil
}

// section returns the section with that number or title, and its subsections.
func (c contents) section(typed string) (contents, error) {
	found := c.matching(func(h heading) bool { return strconv.Itoa(h.Number) == strings.TrimSpace(typed) })
	if len(found) == 0 {
		found = c.matching(func(h heading) bool { return h.Title == typed })
	}
	if len(found) == 0 {
		title := skill.Fold(plainTitle(typed))
		found = c.matching(func(h heading) bool { return skill.Fold(h.Title) == title })
	}
	switch len(found) {
	case 0:
		return nil, &NotFoundError{Kind: KindSection, Name: typed, Known: c.nearest(typed).labels()}
	case 1:
		start := slices.Index(c, found[0])
		end := start + 1
		for end < len(c) && c[end].Depth > c[start].Depth {
			end++
		}
		return c[start:end], nil
	}
	return nil, &NotFoundError{Kind: KindSection, Name: typed, Known: found.labels(), Ambiguous: true}
}

// plainTitle lets a title be copied from the Markdown, marks and all.
func plainTitle(typed string) string {
	if sections := skill.Sections("# " + strings.TrimLeft(oneLine(typed), "# ")); len(sections) > 0 {
		return sections[0].Title
	}
	return typed
}

func (c contents) matching(keep func(heading) bool) contents {
	return slices.DeleteFunc(slices.Clone(c), func(h heading) bool { return !keep(h) })
}

func (c contents) nearest(typed string) contents {
	var titles []string
	for _, h := range c {
		titles = append(titles, h.Title)
	}
	rank := map[string]int{}
	for i, title := range suggest.Nearest(typed, titles) {
		rank[title] = i
	}
	return slices.SortedStableFunc(slices.Values(c), func(a, b heading) int { return rank[a.Title] - rank[b.Title] })
}

func (c contents) labels() []string {
	var labels []string
	for _, h := range c {
		labels = append(labels, fmt.Sprintf("[%d] %s", h.Number, h.Title))
	}
	return labels
}

// withTokens returns the contents with each section's tokens counted.
func (c contents) withTokens() contents {
	c = slices.Clone(c)
	for i := range c {
		c[i].Tokens = tokens.Count(printedBody(c[i].text))
	}
	return c
}

func outline(c contents) []string {
	lines := c.labels()
	for i, h := range c {
		lines[i] = fmt.Sprintf("%s%s (%d tokens)", strings.Repeat("  ", h.Depth-c[0].Depth), lines[i], h.Tokens)
	}
	return lines
}
