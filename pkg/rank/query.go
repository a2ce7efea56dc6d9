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
	Translation Kind = "translation" // an English word for a Chinese one
)

// A clause is one key that a query seeks.
type clause struct {
	terms.Term
	kind   Kind
	key    key
	weight float64
}

// parse returns the clauses of a query, each key once. A Similar clause comes
// right after its Word.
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
	text := terms.Of(query)
	for _, t := range text {
		weight := weightIf(t.Weak, weakWeight) * weightIf(t.Unspaced, unspacedWeight)
		add(clause{t, Word, keyOf(t.Text), weight}, repeatWeight)
		if k, ok := startKey(t); ok {
			add(clause{t, Similar, k, similarWeight}, 0)
		}
	}
	for a, b := range pairs(text) {
		add(clause{terms.Term{Word: a.Word + " " + b.Word, Weak: true}, Pair, keyOf(a.Text, b.Text), pairWeight}, 0)
	}
	for _, t := range translate(text) {
		term := terms.Term{Text: t.stem, Word: t.from + " = " + t.stem, Weak: terms.IsCommon(t.stem)}
		add(clause{term, Translation, keyOf(t.stem), t.weight * weightIf(term.Weak, weakWeight)}, 0)
	}
	return clauses
}

func weightIf(condition bool, weight float64) float64 {
	if condition {
		return weight
	}
	return 1
}
