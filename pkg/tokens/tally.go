package tokens

import (
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/skillpm/skillpm/internal/text/textpos"
)

// A Tally holds the count of a text, and counts a long part of it without
// encoding that part again.
type Tally struct {
	text  string
	total int
	marks []mark
}

// A mark is an offset at which a token starts, whatever comes before and after.
type mark struct{ offset, tokensBefore int }

// NewTally counts text, at the cost of [Count].
func NewTally(text string) Tally {
	t, m := Tally{text: text}, merger{vocabulary: loadVocabulary()}
	t.marks = make([]mark, 0, 1+strings.Count(text, "\n"))
	for at := 0; at < len(text); {
		t.marks = append(t.marks, mark{at, t.total})
		end := nextBreak(text, at)
		t.total += m.countText(text[at:end])
		at = end
	}
	return t
}

// nextBreak returns the first offset after i at which a line starts with a token
// of its own, or else the end of text. Only white space and slashes can share a
// piece with the newline before them.
func nextBreak(text string, i int) int {
	for i = textpos.NextLine(text, i); i < len(text); i = textpos.NextLine(text, i) {
		if c := text[i]; c > ' ' && c < utf8.RuneSelf && c != '/' {
			return i
		}
	}
	return len(text)
}

// Total returns the count of the whole text.
func (t Tally) Total() int { return t.total }

// Count returns Count(text[start:end]).
func (t Tally) Count(start, end int) int {
	from := func(offset int) int {
		return sort.Search(len(t.marks), func(i int) bool { return t.marks[i].offset >= offset })
	}
	inside := t.marks[from(start):from(end)]
	if len(inside) == 0 {
		return Count(t.text[start:end])
	}
	first, last := inside[0], inside[len(inside)-1]
	return Count(t.text[start:first.offset]) + last.tokensBefore - first.tokensBefore + Count(t.text[last.offset:end])
}
