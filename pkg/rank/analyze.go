package rank

import (
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/text/terms"
)

// A key is the hash of a term, of a pair of terms, or of a term's start. It has
// 34 bits, so about one look-up in 20,000 finds another term among a million.
type key uint64

// keyOf hashes the parts with FNV-1a. Package hash/fnv would allocate for each key.
func keyOf(parts ...string) key {
	const offset, prime = 14695981039346656037, 1099511628211
	h := uint64(offset)
	for _, part := range parts {
		for i := range len(part) {
			h = (h ^ uint64(part[i])) * prime
		}
		h *= prime
	}
	return key(h * 0x9E3779B97F4A7C15 >> keyShift) // FNV's own high bits mix poorly
}

// startLength is how many letters two stems must share to count as forms of
// one word, such as "config" and "configur", or "analyz" and "analysi".
const startLength = 5

// startKey returns the key that t shares with other forms of its word.
func startKey(t terms.Term) (key, bool) {
	if t.Weak || t.Unspaced || len(t.Text) < startLength {
		return 0, false
	}
	return keyOf("", t.Text[:startLength]), true
}

// pairs yields each two neighbouring words. Chinese terms are pairs already.
func pairs(text []terms.Term) iter.Seq2[terms.Term, terms.Term] {
	return func(yield func(a, b terms.Term) bool) {
		for i := 1; i < len(text); i++ {
			if a, b := text[i-1], text[i]; !a.Unspaced && !b.Unspaced && !yield(a, b) {
				return
			}
		}
	}
}

// analyzeAll returns the lengths and the sorted postings of docs, which it
// numbers from first. It divides the work among that many goroutines.
func analyzeAll(docs []Document, first, workers int) (lengths []length, postings []posting) {
	if half := len(docs) / 2; workers > 1 && half > 0 {
		var before []posting
		var group sync.WaitGroup
		group.Go(func() { lengths, before = analyzeAll(docs[:half], first, workers/2) })
		rest, after := analyzeAll(docs[half:], first+half, workers-workers/2)
		group.Wait()
		return append(lengths, rest...), merge(before, after)
	}
	a := analyzer{counts: map[key]counts{}, phrases: map[key]bool{}}
	for i, doc := range docs {
		lengths = append(lengths, a.analyze(doc))
		for k, c := range a.counts {
			if p := newPosting(k, first+i, c); p.counts() != (counts{}) {
				postings = append(postings, p)
			}
		}
	}
	slices.Sort(postings)
	return lengths, postings
}

// merge joins two sorted lists into one.
func merge(a, b []posting) []posting {
	all := make([]posting, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0] < a[0] {
			a, b = b, a
		}
		all, a = append(all, a[0]), a[1:]
	}
	return append(append(all, a...), b...)
}

// An analyzer counts the keys of one document after another.
type analyzer struct {
	reader  terms.Reader
	body    []terms.Term
	counts  map[key]counts
	phrases map[key]bool // of three words, in the body
}

func (a *analyzer) analyze(doc Document) length {
	clear(a.counts)
	var l length
	name, description := a.reader.Append(nil, doc.Name), a.reader.Append(nil, doc.Description)
	a.body = a.reader.Append(a.body[:0], doc.Body)

	distinct := map[string]bool{}
	for _, t := range name {
		distinct[t.Text] = true
	}
	head := slices.Concat(name, description)
	for i, t := range head {
		use := counts{description: 1}
		if i < len(name) {
			use = counts{name: 1}
		}
		if k, ok := startKey(t); ok {
			a.add(k, use)
		}
		if t.Unspaced {
			l.unspaced = 1
		}
	}
	a.addText(name, counts{name: 1})
	a.addText(description, counts{description: 1})
	for _, t := range translate(head) {
		a.add(keyOf(t.stem), counts{description: t.weight})
	}
	// A few bodies with some Chinese in them would win most Chinese queries.
	a.body = slices.DeleteFunc(a.body, func(t terms.Term) bool { return t.Unspaced })
	a.addBody()

	l.name = uint8(min(len(distinct), math.MaxUint8))
	l.description = uint16(min(len(description), math.MaxUint16))
	l.body = uint32(len(a.body))
	return l
}

func (a *analyzer) addText(text []terms.Term, use counts) {
	for _, t := range text {
		a.add(keyOf(t.Text), use)
	}
	for first, second := range pairs(text) {
		a.add(keyOf(first.Text, second.Text), use)
	}
}

// addBody counts a word only if the two before it make a new phrase, so that
// repeating a keyword or a sentence adds length and nothing else.
func (a *analyzer) addBody() {
	clear(a.phrases)
	var first, second string
	for _, t := range a.body {
		if phrase := keyOf(first, second, t.Text); !a.phrases[phrase] {
			a.phrases[phrase] = true
			a.add(keyOf(t.Text), counts{body: 1})
			if second != "" {
				a.add(keyOf(second, t.Text), counts{body: 1})
			}
		}
		first, second = second, t.Text
	}
}

func (a *analyzer) add(k key, use counts) {
	c := a.counts[k]
	a.counts[k] = counts{c.name + use.name, c.description + use.description, c.body + use.body}
}
