package catalog

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/skillpm/skillpm/pkg/rank"
)

// DefaultLimit is how many matches are written unless MatchOptions say otherwise.
const DefaultLimit = 5

// MaxTask is the most bytes that a task may have.
const MaxTask = 1 << 20

// loadShare is the fraction of the best score that another skill needs to be
// loaded too. It is high because irrelevant instructions mislead an agent.
const loadShare = 0.5

// A Match is a skill that may fit a task.
type Match struct {
	Entry
	Score float64 `json:"score"` // above 0; comparable only within one task

	// Doubtful marks a skill that may share words with the task only by chance.
	Doubtful bool `json:"doubtful,omitempty"`

	// Reasons are the largest parts of the score, if MatchOptions ask for them.
	Reasons []rank.Reason `json:"reasons,omitempty"`
}

// A Ranker returns the matches for a task among skills, in any order. Each needs
// a Name and a Score above 0, or it is left out. A Ranker may be called
// concurrently.
type Ranker func(task string, skills []*Skill) ([]Match, error)

// MatchOptions shape the text written for a task.
type MatchOptions struct {
	Limit   int    // the most skills; 0 for DefaultLimit
	Format  Format // Markdown or JSON
	Budget  int    // the most tokens that the whole text may cost; 0 for no limit
	Explain bool   // give the reasons for each match
	Width   int    // lay a list out for a terminal of this many columns; 0 for tabs

	// Caution is a line to put before a list in Markdown, if its first match is
	// doubtful.
	Caution string
}

// Match returns the skills that share a distinctive word with a task, best
// first, or none. It reads each skill's name, description, when_to_use and
// instructions, in English or Chinese. It needs no network or model.
//
// It returns none in the cases where [Catalog.Rank] returns an error.
func (c *Catalog) Match(task string) []Match {
	matches, _ := c.Rank(task, MatchOptions{Limit: math.MaxInt})
	return matches
}

// Rank is [Catalog.Match] with the Limit and Explain of opts. It fails if the
// task is over [MaxTask], or if the [Ranker] does.
func (c *Catalog) Rank(task string, opts MatchOptions) ([]Match, error) {
	switch err := opts.Format.check(Markdown, JSON); {
	case err != nil:
		return nil, err
	case opts.Limit < 0:
		return nil, fmt.Errorf("the limit %d is negative", opts.Limit)
	case len(task) > MaxTask:
		return nil, fmt.Errorf("the task has %d bytes, and the limit is %d", len(task), MaxTask)
	}
	opts.Limit = cmp.Or(opts.Limit, DefaultLimit)
	if c.opts.Ranker != nil {
		return c.rankWithRanker(task, opts)
	}
	index, err := c.searchIndex()
	if err != nil {
		return nil, err
	}
	// Documents are numbered in the order of their indexing, so names break ties.
	result := index.Rank(task)
	slices.SortFunc(result.Hits, func(a, b rank.Hit) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(index.items[a.Doc].Name, index.items[b.Doc].Name))
	})
	var matches []Match
	for _, hit := range result.Hits[:min(len(result.Hits), opts.Limit)] {
		m := Match{Entry: index.items[hit.Doc].Entry, Score: roundUp(hit.Score), Doubtful: !hit.Fits}
		if opts.Explain {
			m.Reasons = index.Explain(task, hit.Doc)
			m.Reasons = m.Reasons[:min(len(m.Reasons), maxReasons)]
			for i, r := range m.Reasons {
				m.Reasons[i].Score = roundUp(r.Score)
			}
		}
		matches = append(matches, m)
	}
	return matches, nil
}

const maxReasons = 10

func roundUp(score float64) float64 { return math.Ceil(score*1000) / 1000 }

func (c *Catalog) rankWithRanker(task string, opts MatchOptions) ([]Match, error) {
	skills := slices.DeleteFunc(c.Skills(), func(s *Skill) bool { return s.DisableModelInvocation })
	unmatched := map[string]Entry{}
	for _, s := range skills {
		unmatched[s.Name] = s.Entry
	}
	ranked, err := c.opts.Ranker(task, skills)
	if err != nil {
		return nil, fmt.Errorf("cannot rank the skills: %w", err)
	}
	var matches []Match
	for _, m := range ranked {
		if e, ok := unmatched[m.Name]; ok && m.Score > 0 {
			delete(unmatched, m.Name)
			m.Entry, m.Score = e, min(m.Score, math.MaxFloat64) // JSON has no infinity
			if !opts.Explain {
				m.Reasons = nil
			}
			matches = append(matches, m)
		}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
	return matches[:min(len(matches), opts.Limit)], nil
}

// ListMatches is [FormatMatches] for the best skills for a task.
func (c *Catalog) ListMatches(task string, opts MatchOptions) (string, error) {
	matches, err := c.Rank(task, opts)
	if err != nil {
		return "", err
	}
	return FormatMatches(matches, opts)
}

// LoadMatches returns the instructions of the best skill for a task, and of
// those that score at least half as much. In order of score, each gets the
// fullest form that the budget still has room for, as [Catalog.Load] gives
// it. If none fits in any form, the error is a [*BudgetError]. A doubtful
// match is not loaded, and if the best one is doubtful, none is.
func (c *Catalog) LoadMatches(task string, opts MatchOptions) (string, error) {
	matches, err := c.Rank(task, opts)
	if err != nil {
		return "", err
	}
	if len(matches) == 0 || matches[0].Doubtful {
		return FormatMatches(nil, opts)
	}
	b := budget{limit: opts.Budget}
	var pages []page
	for _, m := range matches {
		if m.Doubtful || m.Score < loadShare*matches[0].Score {
			continue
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
