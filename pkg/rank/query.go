package rank

import (
	"github.com/skillpm/skillpm/internal/text/terms"
)

// A Kind is a way in which a document shares something with a query.
type Kind string

// The kinds.
const (
	Word        Kind = "word"        // the same word, in any form
	Similar     Kind = "similar"     // a word that starts with the same letters
	Pair        Kind = "pair"        // two words side by side
	Translation Kind = "translation" // an English word for a Chinese one, or a synonym
)

// A clause is one key that a query seeks.
type clause struct {
	terms.Term
	kind   Kind
	key    key
	weight float64 // in the score
	words  float64 // how many of the query's words it stands for
}

// parse returns the clauses of a query, each key once. A Similar clause comes
// right after its Word or Translation.
func parse(query string) []clause {
	var clauses []clause
	position := map[key]int{}
	add := func(c clause, again float64) {
		if i, ok := position[c.key]; ok {
			clauses[i].weight += again * c.weight
			return
		}
		position[c.key], clauses = len(clauses), append(clauses, c)
	}
	addWord := func(c clause, again float64) {
		add(c, again)
		if k, ok := startKey(c.Term); ok {
			add(clause{c.Term, Similar, k, similarWeight * c.weight, c.words}, 0)
		}
	}
	text := terms.Of(query)
	for i, t := range text {
		weight := weightIf(t.Weak, weakWeight) * weightIf(t.Unspaced, unspacedWeight) * emphasis(i)
		addWord(clause{t, Word, keyOf(t.Text), weight, wordsIn(t)}, repeatWeight)
	}
	for a, b := range pairs(text) {
		add(clause{terms.Term{Word: a.Word + " " + b.Word, Weak: true}, Pair, keyOf(a.Text, b.Text), pairWeight, pairWords}, 0)
	}
	for _, t := range append(synonyms(text), translate(text)...) {
		term := terms.Term{Text: t.stem, Word: t.from + " = " + t.stem, Weak: terms.IsCommon(t.stem)}
		addWord(clause{term, Translation, keyOf(t.stem), t.weight, t.weight}, 0)
	}
	return clauses
}

// emphasis is the weight of a query's i-th term, from 4/3 down towards 2/3. People
// say first what they want, and then give the details.
func emphasis(i int) float64 { return (1 + 10/float64(10+i)) / 1.5 }

// wordsIn returns how many words t counts as. Pairs of Chinese characters overlap,
// so only about every second pair is a word.
func wordsIn(t terms.Term) float64 {
	switch {
	case t.Unspaced && t.Weak:
		return 0
	case t.Unspaced:
		return 0.5
	}
	return weightIf(t.Weak, weakWeight)
}

func weightIf(condition bool, weight float64) float64 {
	if condition {
		return weight
	}
	return 1
}
