package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A Hit is a skill that shares words with a query.
type Hit struct {
	Skill
	Score  float64 // comparable only within one query
	Copies []Skill // the others that have its Digest
}

// A Status says what was searched of one source.
type Status struct {
	Source  manifest.Source
	Skills  int
	Checked time.Time // when it last answered; zero if it never has
	Err     error     // why its skills are missing, or may be out of date
}

// Results are the answer to a query.
type Results struct {
	Hits      []Hit  // best first
	Fits      bool   // whether the first hit is likely to be what was asked for
	Corrected string // the query as it was searched for, if it had a typo
	Skills    int    // how many different skills were searched
	Sources   []Status
}

// minShare is the part of the best score that a hit needs. Below it, skills
// share only a passing word with the query.
const minShare = 0.3

// orderWeight is the share of its score that a skill of the last source loses.
// Among near ties, the user's own sources therefore come first, and an original
// comes before a collection's lightly edited copy.
const orderWeight = 0.2

// Find ranks the skills of sources. Of identical copies, that of the earliest
// source is the hit. A source that fails is no error; its Status says so.
func (s *Searcher) Find(ctx context.Context, sources []manifest.Source, query string, f Freshness) (Results, error) {
	results, err := s.rank(ctx, sources, query, f)
	if hits := results.Hits; len(hits) > 0 {
		best := hits[0].Score
		results.Hits = slices.DeleteFunc(hits, func(h Hit) bool { return h.Score == 0 || h.Score < minShare*best })
	}
	return results, err
}

// rank returns every offered skill as a hit, with or without a score.
func (s *Searcher) rank(ctx context.Context, sources []manifest.Source, query string, f Freshness) (Results, error) {
	records := s.records(ctx, sources, f)
	if err := ctx.Err(); err != nil {
		return Results{}, err
	}
	entries := 0
	for _, r := range records {
		entries += len(r.Entries)
	}
	results := Results{Hits: make([]Hit, 0, entries)}
	at := make(map[Digest]int, entries) // into results.Hits
	var weights []float64               // of results.Hits
	for position, r := range records {
		status := r.status()
		for i, e := range r.Entries {
			if e.Offer == NotOffered {
				continue
			}
			status.Skills++
			if n, ok := at[e.Digest]; ok {
				results.Hits[n].addCopy(r.skill(i))
			} else {
				at[e.Digest], results.Hits = len(results.Hits), append(results.Hits, Hit{Skill: r.skill(i)})
				weights = append(weights, 1-orderWeight*float64(position)/float64(max(len(records), len(Publishers))))
			}
		}
		results.Sources = append(results.Sources, status)
	}
	index, digests, err := s.index(records, at)
	if err != nil {
		return Results{}, err
	}
	if corrected := respell(query, index, results.Hits); corrected != query {
		query, results.Corrected = corrected, corrected
	}
	ranked := index.Rank(query)
	for _, h := range ranked.Hits {
		n := at[digests[h.Doc]]
		results.Hits[n].Score = math.Ceil(h.Score*weights[n]*1000) / 1000
	}
	results.Hits, results.Fits, results.Skills = byScore(results.Hits), ranked.Fits, len(at)
	return results, nil
}

// byScore sorts positions rather than hits, which are large.
func byScore(hits []Hit) []Hit {
	order := parallel.Indexes(len(hits))
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(hits[b].Score, hits[a].Score), a-b) })
	sorted := make([]Hit, len(hits))
	for i, n := range order {
		sorted[i] = hits[n]
	}
	return sorted
}

// addCopy records s as a copy, unless it is the hit itself. That happens when two
// sources overlap.
func (h *Hit) addCopy(s Skill) {
	if s.Path != h.Path || !s.Source.Location.Same(h.Source.Location) {
		h.Copies = append(h.Copies, s)
	}
}

func (r *record) status() Status {
	status := Status{Source: r.spec, Checked: r.Checked}
	if r.Failure != nil {
		status.Err = diag.New(r.Failure.Code, "%s", r.Failure.Message)
	} else if r.Checked.IsZero() {
		status.Err = diag.New(diag.Offline, "it is not in the cache, and --offline forbids the network")
	}
	return status
}
