package catalog

import (
	"cmp"
	"math"
	"slices"
)

// Skills are ranked by BM25 over their names, descriptions and when_to_use.
const (
	saturation   = 1.2 // BM25's k1
	lengthWeight = 0.4 // BM25's b; low, as a long description is rarely a padded one
	nameWeight   = 2   // a term in a name counts as this many in a description
	weakWeight   = 0.4 // of a weak term
	repeatWeight = 0.4 // of each further use of a term in a task
	nearWeight   = 0.5 // of a term that only starts like the task's
)

// BM25 scores even one shared word, so an unrelated task would always match
// something. To prevent that, some skill must also have enough evidence. Each
// distinctive term that it shares with the task counts 1, or 2 if it is in the
// skill's name. The evidence needed is 1 for every wordsPerEvidence distinctive
// words in the task, up to ampleEvidence.
const (
	wordsPerEvidence = 8
	ampleEvidence    = 2
)

// A ranker holds the terms of some skills, which it knows by position.
type ranker struct {
	postings  map[string][]posting
	nameSizes []int // how many different terms each name has
}

// A posting is one skill's use of one term.
type posting struct {
	skill  int
	weight float64 // BM25's term frequency factor
	inName bool
	near   bool // the skill has a term like the one sought
}

func newRanker(entries []Entry) *ranker {
	r := &ranker{postings: map[string][]posting{}, nameSizes: make([]int, len(entries))}
	texts := make([][]term, len(entries))
	total := 0
	for i, e := range entries {
		texts[i] = terms(e.Description + "\n" + e.WhenToUse)
		total += len(texts[i])
	}
	for i, e := range entries {
		counts, inName := map[string]float64{}, map[string]bool{}
		for _, t := range terms(e.Name) {
			counts[t.text], inName[t.text] = nameWeight, true
		}
		for _, t := range texts[i] {
			counts[t.text]++
		}
		r.nameSizes[i] = len(inName)
		relativeLength := float64(len(texts[i])*len(entries)) / float64(max(total, 1))
		damping := saturation * (1 - lengthWeight + lengthWeight*relativeLength)
		for text, n := range counts {
			r.postings[text] = append(r.postings[text], posting{skill: i, weight: n * (saturation + 1) / (n + damping), inName: inName[text]})
		}
	}
	return r
}

// A tally holds one skill's score and evidence for a task.
type tally struct {
	score, evidence float64
	nameTerms       int
}

// scores returns each skill's score for the task, 0 for those that do not fit.
func (r *ranker) scores(task string) []float64 {
	tallies := make([]tally, len(r.nameSizes))
	seen := map[string]bool{}
	words := 0.0
	for _, t := range terms(task) {
		repeated := seen[t.text]
		seen[t.text] = true
		r.credit(tallies, t, repeated)
		if !repeated {
			words += t.words()
		}
	}

	scores := make([]float64, len(tallies))
	strongest := 0.0
	for i, t := range tallies {
		if t.nameTerms > 0 && t.nameTerms == r.nameSizes[i] {
			t.evidence = ampleEvidence // the whole name, however common its words
		}
		if t.evidence > 0 {
			scores[i], strongest = t.score, max(strongest, t.evidence)
		}
	}
	if strongest < min(ampleEvidence, words/wordsPerEvidence) {
		clear(scores)
	}
	return scores
}

// credit adds one term of a task to the tallies of the skills that have it.
func (r *ranker) credit(tallies []tally, t term, repeated bool) {
	postings := r.lookUp(t)
	holders := 0.0
	for _, p := range postings {
		holders += weightIf(p.near, nearWeight)
	}
	holders = max(holders, 1)
	rarity := math.Log(1 + (float64(len(tallies))-holders+0.5)/(holders+0.5))
	worth := rarity * weightIf(t.weak, weakWeight) * weightIf(repeated, repeatWeight)

	for _, p := range postings {
		tally := &tallies[p.skill]
		tally.score += worth * p.weight * weightIf(p.near, nearWeight)
		if !repeated && !t.weak {
			tally.evidence += weightIf(p.near, nearWeight) * weightIf(p.inName, nameWeight)
		}
		if !repeated && p.inName && !p.near {
			tally.nameTerms++
		}
	}
}

func weightIf(condition bool, weight float64) float64 {
	if condition {
		return weight
	}
	return 1
}

// lookUp returns each skill's best posting for t or for a term near it.
func (r *ranker) lookUp(t term) []posting {
	if t.weak {
		return r.postings[t.text]
	}
	var near []posting
	for text, postings := range r.postings {
		if isNear(t.text, text) {
			near = append(near, postings...)
		}
	}
	for i := range near {
		near[i].near = true
	}
	// The order is total, so that no score depends on the order of a map.
	slices.SortFunc(near, func(a, b posting) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(weightIf(b.inName, nameWeight), weightIf(a.inName, nameWeight)))
	})
	all := slices.Concat(r.postings[t.text], near)
	slices.SortStableFunc(all, func(a, b posting) int { return cmp.Compare(a.skill, b.skill) })
	return slices.CompactFunc(all, func(a, b posting) bool { return a.skill == b.skill })
}
