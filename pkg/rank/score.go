package rank

import "math"

// Documents are scored by BM25F. A document's head is its name and description.
// internal/testing/matcheval measures any change to these settings.
const (
	saturation       = 1.8 // BM25's k1
	nameWeight       = 1.5 // of a term in a name, against 1 in a description
	bodyWeight       = 0.2 // of each use in a body
	descriptionSlope = 0.3 // BM25's b; low, as a long description is rarely a padded one
	bodySlope        = 0.6
	nameBonus        = 0.2 // the share that a score grows by if the query has the whole name

	pairSaturation = 2
	pairInHead     = 4 // against 1 in a body

	weakWeight     = 0.4  // of a common word in a query
	repeatWeight   = 0.25 // of each further use of a word in a query
	unspacedWeight = 1.5  // of a Chinese term, against 1 for its translation
	similarWeight  = 0.4
	pairWeight     = 0.6
)

// A body can support what its head says, but cannot take its place. It adds at
// most ownShare times its head's score, plus bestShare times the best head's. As
// bestShare is below 1, no body lifts an unrelated head above the best one.
const (
	ownShare  = 1.5
	bestShare = 0.7
)

// A document fits if its cover, over the square root of the number of words in the
// query, reaches a threshold. The threshold is lower when less of a body can help:
// the body is short, or the query is in Chinese.
const (
	bareThreshold = 0.2
	fullThreshold = 0.56
	pairWords     = 1.5  // a pair counts as this many more words
	maxPerWord    = 0.7  // of the threshold, so that a query of one word can reach it
	fullBody      = 200  // terms
	minHead       = 0.25 // of the best head's score
	commonCover   = 0.5  // of a word that every document has
)

// A search is the scoring of one query.
type search struct {
	*Index
	meanDescription, meanBody float64
	unspacedDocs              float64

	tallies       []tally
	words         float64 // in the query
	unspacedWords float64 // those of them that no body is searched for
	bestHead      float64

	explained int    // a document's number, or -1
	parts     []part // of its score
}

// A tally is what one document has gained.
type tally struct {
	head        float64 // the score of the head alone
	body        float64 // what the body adds to that
	cover       float64 // the query's words that it has, each counted below 1 by its frequency
	nameTerms   int
	distinctive bool
	lastWord    key // the latest word of the query that its head had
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
	all, holders, heads := float64(s.Len()), 0.0, 0.0
	if c.Unspaced {
		all = s.unspacedDocs
	}
	for _, n := range s.lookUp(c.key) {
		holders++
		if n.name+n.description > 0 {
			heads++
		}
	}
	worth := c.weight * rarity(holders, all)
	headWorth := worth
	if c.kind == Translation { // the word list gives plain words, which most bodies have
		headWorth = c.weight * rarity(heads, all)
	}
	// The 5 keeps a word from looking common among a handful of documents.
	cover := c.words * (1 - (1-commonCover)*holders/(all+5)) / (saturation + 1)
	word := keyOf(c.Text)
	if c.kind == Word {
		s.words += c.words
		if c.Unspaced {
			s.unspacedWords += c.words
		}
	}
	for doc, n := range s.lookUp(c.key) {
		t := &s.tallies[doc]
		if c.kind == Similar && t.lastWord == word {
			continue
		}
		head, whole := s.frequency(c.kind, doc, n)
		t.head += headWorth * head
		t.body += worth * (whole - head)
		t.distinctive = t.distinctive || !c.Weak
		t.cover += cover * whole
		if head > 0 {
			t.lastWord = word
		}
		if c.kind == Word {
			t.nameTerms += int(n.name)
		}
		if doc == s.explained {
			s.parts = append(s.parts, part{Reason{Text: c.Word, Kind: c.kind, Fields: n.fields()}, headWorth * head, worth * (whole - head)})
		}
	}
}

// rarity is BM25's inverse document frequency.
func rarity(holders, all float64) float64 {
	return math.Log(1 + (max(all-holders, 0)+0.5)/(holders+0.5))
}

// frequency returns the saturated frequency of a key in a document, without
// its body and with it.
func (s *search) frequency(kind Kind, doc int, n counts) (head, whole float64) {
	if kind == Pair {
		head = pairInHead * (n.name + n.description)
		return head / (head + pairSaturation), (head + n.body) / (head + n.body + pairSaturation)
	}
	l := s.length(doc)
	head = nameWeight*n.name + n.description/(1-descriptionSlope+descriptionSlope*float64(l.description)/max(s.meanDescription, 1))
	whole = head + bodyWeight*n.body/(1-bodySlope+bodySlope*float64(l.body)/max(s.meanBody, 1))
	return (saturation + 1) * head / (head + saturation), (saturation + 1) * whole / (whole + saturation)
}

// scales returns the factors of a document's head and body scores.
func (s *search) scales(doc int) (head, body float64) {
	t, named := s.tallies[doc], s.named(doc)
	head = 1 + nameBonus*named*named
	if most := ownShare*t.head + bestShare*s.bestHead; s.bestHead > 0 && t.body > most {
		return head, head * most / t.body
	}
	return head, head
}

// named returns the share of a document's name that the query has.
func (s *search) named(doc int) float64 {
	return min(float64(s.tallies[doc].nameTerms)/float64(max(s.length(doc).name, 1)), 1)
}

func (s *search) fits(doc int) bool {
	t := s.tallies[doc]
	help := min(float64(s.length(doc).body)/fullBody, 1)
	if s.unspacedWords > 0 {
		help *= 1 - s.unspacedWords/s.words
	}
	threshold := bareThreshold + (fullThreshold-bareThreshold)*help
	return t.head > minHead*s.bestHead && t.cover >= threshold*min(math.Sqrt(s.words), maxPerWord*s.words)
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
