package rank

import (
	"cmp"
	"slices"

	"github.com/skillpm/skillpm/internal/text/terms"
)

// A Hit is a document that shares a distinctive word with a query.
type Hit struct {
	Doc   int
	Score float64 // above 0; comparable only within one query

	// Fits reports whether the document has enough of the query's words to be
	// what was asked for. If not, it may share them only by chance.
	Fits bool
}

// A Result is the answer to a query.
type Result struct {
	Hits []Hit // best first, and then by number
	Fits bool  // there is a first hit, and it fits
}

// A Field is a part of a document.
type Field string

// The fields.
const (
	Name        Field = "name"
	Description Field = "description"
	Body        Field = "body"
)

// A Reason is one part of a hit's score.
type Reason struct {
	Text   string  `json:"text"` // the words of the query
	Kind   Kind    `json:"kind"`
	Fields []Field `json:"fields"` // where the document has them
	Score  float64 `json:"score"`
}

// Rank returns the documents that share a distinctive word with the query.
func (x *Index) Rank(query string) Result {
	s := x.search(query, -1)
	var r Result
	for doc, t := range s.tallies {
		if t.distinctive || s.named(doc) == 1 {
			head, body := s.scales(doc)
			r.Hits = append(r.Hits, Hit{doc, head*t.head + body*t.body, s.fits(doc)})
		}
	}
	slices.SortFunc(r.Hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Doc-b.Doc) })
	r.Fits = len(r.Hits) > 0 && r.Hits[0].Fits
	return r
}

// Has reports whether some document has the word, in any form. A stop word
// counts as present.
func (x *Index) Has(word string) bool {
	found := terms.Of(word)
	if len(found) == 0 {
		return true
	}
	for range x.lookUp(keyOf(found[0].Text)) {
		return true
	}
	return false
}

// Explain returns the parts of a document's score for the query, largest first.
func (x *Index) Explain(query string, doc int) []Reason {
	s := x.search(query, doc)
	var reasons []Reason
	for _, p := range s.parts {
		head, body := s.scales(doc)
		p.Score = head*p.head + body*p.body
		reasons = append(reasons, p.Reason)
	}
	slices.SortStableFunc(reasons, func(a, b Reason) int { return cmp.Compare(b.Score, a.Score) })
	return reasons
}
