package rank

import (
	"cmp"
	"math"
	"slices"
)

// A Hit is a document that shares a distinctive word with a query.
type Hit struct {
	Doc   int
	Score float64 // above 0; comparable only within one query
}

// A Result is the answer to a query.
type Result struct {
	Hits []Hit // best first, and then by number

	// Fits reports whether the first hit is likely to be what was asked for.
	// If not, the hits may share words with the query only by chance.
	Fits bool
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

// Documents are scored by BM25F.
var (
	saturation       = 1.8  // BM25's k1
	nameWeight       = 2.0  // of a term in a name, against 1 in a description
	bodyWeight       = 0.15 // of each use in a body
	descriptionSlope = 0.4  // BM25's b; low, as a long description is rarely a padded one
	bodySlope        = 0.75

	weakWeight     = 0.4 // of a common word in a query
	repeatWeight   = 0.4 // of each further use of a word in a query
	unspacedWeight = 2.0 // of a Chinese term, against 1 for its translation
	similarWeight  = 0.3
	pairWeight     = 0.5

	ownShare  = 2.0
	bestShare = 0.5
	fitting   = 0.57
)

// Rank returns the documents that share a distinctive word with the query.
func (x *Index) Rank(query string) Result {
	s := x.search(query, -1)
	var r Result
	for doc, t := range s.tallies {
		if t.distinctive || s.isNamed(doc) {
			r.Hits = append(r.Hits, Hit{doc, t.head + s.bodyScore(doc)})
		}
	}
	slices.SortFunc(r.Hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Doc-b.Doc) })
	r.Fits = len(r.Hits) > 0 && s.fits(r.Hits[0].Doc)
	return r
}

// Explain returns the parts of a document's score for the query, largest first.
func (x *Index) Explain(query string, doc int) []Reason {
	s := x.search(query, doc)
	var reasons []Reason
	for _, p := range s.parts {
		if p.Score = p.head; p.body > 0 {
			p.Score += p.body * s.bodyScore(doc) / s.tallies[doc].body
		}
		reasons = append(reasons, p.Reason)
	}
	slices.SortStableFunc(reasons, func(a, b Reason) int { return cmp.Compare(b.Score, a.Score) })
	return reasons
}

// A search is the scoring of one query.
type search struct {
	*Index
	meanDescription, meanBody float64
	unspacedDocs              float64

	tallies  []tally
	words    float64 // of the query, weighted
	bestHead float64

	explained int    // a document's number, or -1
	parts     []part // of its score
}

// A tally is what one document has gained.
type tally struct {
	head        float64 // the score of the name and description alone
	body        float64 // what the body adds to that
	cover       float64 // how fully it has the query's words
	nameTerms   int
	distinctive bool
	lastWord    key // the latest word that its name or description had
}

type part struct {
	Reason
	head, body float64
}

func (x *Index) search(query string, explained int) *search {
	s := &search{Index: x, tallies: make([]tally, x.Len()), explained: explained}
	for doc := range x.Len() {
		l := x.length(doc)
		s.meanDescription += float64(l.description) / float64(x.Len())
		s.meanBody += float64(l.body) / float64(x.Len())
		s.unspacedDocs += float64(l.unspaced)
	}
	for _, c := range parse(query) {
		s.credit(c)
	}
	for _, t := range s.tallies {
		s.bestHead = max(s.bestHead, t.head)
	}
	return s
}

// credit adds one clause to the tallies of the documents that have it.
func (s *search) credit(c clause) {
	all, holders := float64(s.Len()), 0.0
	if c.Unspaced {
		all = s.unspacedDocs
	}
	for range s.lookUp(c.key) {
		holders++
	}
	worth := c.weight * math.Log(1+(max(all-holders, 0)+0.5)/(holders+0.5))
	word, share := keyOf(c.Text), min(c.weight, weightIf(c.Weak, weakWeight))
	if c.kind == Word && !c.Unspaced || c.kind == Translation {
		s.words += share
	}
	for doc, n := range s.lookUp(c.key) {
		t := &s.tallies[doc]
		if c.kind == Similar && t.lastWord == word {
			continue
		}
		head, whole := s.frequency(c.kind, doc, n)
		t.head += worth * head
		t.body += worth * (whole - head)
		t.distinctive = t.distinctive || !c.Weak
		if c.kind != Pair {
			t.cover += share * whole / (saturation + 1)
		}
		if c.kind == Word && head > 0 {
			t.lastWord = word
			t.nameTerms += int(n.name)
		}
		if doc == s.explained {
			s.parts = append(s.parts, part{Reason{Text: c.Word, Kind: c.kind, Fields: n.fields()}, worth * head, worth * (whole - head)})
		}
	}
}

// frequency returns the saturated frequency of a key in a document, without
// its body and with it.
func (s *search) frequency(kind Kind, doc int, n counts) (head, whole float64) {
	if kind == Pair {
		head = 4 * (n.name + n.description)
		return head / (head + 3), (head + n.body) / (head + n.body + 3)
	}
	l := s.length(doc)
	head = nameWeight*n.name + n.description/(1-descriptionSlope+descriptionSlope*float64(l.description)/max(s.meanDescription, 1))
	whole = head + bodyWeight*n.body/(1-bodySlope+bodySlope*float64(l.body)/max(s.meanBody, 1))
	return (saturation + 1) * head / (head + saturation), (saturation + 1) * whole / (whole + saturation)
}

// bodyScore limits what a body adds, so that keywords in it cannot win alone.
func (s *search) bodyScore(doc int) float64 {
	t := s.tallies[doc]
	if s.bestHead == 0 {
		return t.body
	}
	return min(t.body, ownShare*t.head+bestShare*s.bestHead)
}

// isNamed reports whether the query has all of a document's name.
func (s *search) isNamed(doc int) bool {
	return s.tallies[doc].nameTerms > 0 && s.tallies[doc].nameTerms == int(s.length(doc).name)
}

func (s *search) fits(doc int) bool {
	t := s.tallies[doc]
	needed := fitting * (0.4 + 0.6*min(float64(s.length(doc).body)/200, 1))
	return t.head > 0 && t.cover >= needed*math.Sqrt(s.words)
}

func (n counts) fields() []Field {
	var fields []Field
	for i, count := range []float64{n.name, n.description, n.body} {
		if count > 0 {
			fields = append(fields, []Field{Name, Description, Body}[i])
		}
	}
	return fields
}
