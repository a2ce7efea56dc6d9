package catalog

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/printable"
)

// DefaultLimit is how many matches are written unless MatchOptions say otherwise.
const DefaultLimit = 5

// loadShare is the fraction of the best score that another skill needs to be
// loaded too. It is high because irrelevant instructions mislead an agent.
const loadShare = 0.5

// A Match is a skill that fits a task.
type Match struct {
	Entry
	Score float64 `json:"score"` // above 0; comparable only within one task
}

// MatchOptions shape the text written for a task.
type MatchOptions struct {
	Limit  int    // the most skills; 0 for DefaultLimit
	Format Format // Markdown or JSON
	Budget int    // the most tokens that the whole text may cost; 0 for no limit
}

// Match returns the skills that fit a task, best first, or none. It compares
// the task's words with each skill's name, description and when_to_use, and
// knows English word forms and Chinese. It needs no network or model.
func (c *Catalog) Match(task string) []Match {
	c.rankOnce.Do(func() { c.ranker = newRanker(c.entries()) })
	var matches []Match
	for i, score := range c.ranker.scores(task) {
		if score > 0 && !c.skills[i].DisableModelInvocation {
			matches = append(matches, Match{c.skills[i].Entry, math.Ceil(score*1000) / 1000})
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
	return matches
}

func (c *Catalog) bestMatches(task string, opts MatchOptions) ([]Match, error) {
	if err := opts.Format.check(Markdown, JSON); err != nil {
		return nil, err
	}
	if opts.Limit < 0 {
		return nil, fmt.Errorf("the limit %d is negative", opts.Limit)
	}
	matches := c.Match(task)
	return matches[:min(len(matches), cmp.Or(opts.Limit, DefaultLimit))], nil
}

// ListMatches writes a line for each of the best skills for a task: its name,
// score and description, separated by tabs. To meet a budget it shortens the
// descriptions, and then drops the worst matches.
func (c *Catalog) ListMatches(task string, opts MatchOptions) (string, error) {
	matches, err := c.bestMatches(task, opts)
	if err != nil {
		return "", err
	}
	widest := 0
	for _, m := range matches {
		widest = max(widest, m.width())
	}
	b := budget{limit: opts.Budget}
	for n := len(matches); n >= min(1, len(matches)); n-- {
		text, ok := b.largest(widest, func(width int) string { return formatMatches(matches[:n], opts.Format, width) })
		if ok {
			return text, nil
		}
	}
	return "", b.exceeded("the best match")
}

func formatMatches(matches []Match, format Format, width int) string {
	matches = slices.Clone(matches)
	for i, m := range matches {
		matches[i].Entry = m.shortened(width)
	}
	if format == JSON {
		return document[Match]{Skills: matches}.String()
	}
	var b strings.Builder
	for _, m := range matches {
		fmt.Fprintf(&b, "%s\t%.2f\t%s\n", printable.Line(m.Name), m.Score, printable.Line(m.summary()))
	}
	return b.String()
}

// LoadMatches returns the instructions of the best skill for a task, and of
// those that score at least half as much. In order of score, each gets the
// fullest form that the budget still has room for, as [Catalog.Load] gives
// it. If none fits in any form, the error is a [*BudgetError].
func (c *Catalog) LoadMatches(task string, opts MatchOptions) (string, error) {
	matches, err := c.bestMatches(task, opts)
	if err != nil {
		return "", err
	}
	if len(matches) == 0 {
		return c.ListMatches(task, opts)
	}
	b := budget{limit: opts.Budget}
	var pages []page
	for _, m := range matches {
		if m.Score < loadShare*matches[0].Score {
			break
		}
		s, err := c.Skill(m.Name)
		if err != nil {
			return "", err
		}
		forms, err := s.forms(LoadOptions{})
		if err != nil {
			return "", fmt.Errorf("%s: %w", m.Name, err)
		}
		for p := range forms {
			p.Score = m.Score
			if more := append(slices.Clip(pages), p); b.fits(formatPages(opts.Format, more...)) {
				pages = more
				break
			}
		}
	}
	if len(pages) == 0 {
		return "", b.exceeded("a matching skill")
	}
	return formatPages(opts.Format, pages...), nil
}
