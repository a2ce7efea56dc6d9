package search

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/skillpm/skillpm/pkg/rank"
)

// minTypoLength is the length of the shortest word that is corrected. Shorter
// words too often differ from another real word by one letter.
const minTypoLength = 6

// respell returns the query with its typos corrected. A word is corrected only if
// no skill has it, and it is a typo of a word in some name or description.
func respell(query string, index *rank.Index, skills []Hit) string {
	var b strings.Builder
	for word := range strings.FieldsFuncSeq(query, isNotEnglish) {
		before, after, _ := strings.Cut(query, word)
		if len(word) >= minTypoLength && !index.Has(word) {
			word = nearestWord(word, skills)
		}
		b.WriteString(before + word)
		query = after
	}
	return b.String() + query
}

func isNotEnglish(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }

// nearestWord returns the most used word that typed is a typo of, or else typed.
func nearestWord(typed string, skills []Hit) string {
	lower, uses := strings.ToLower(typed), map[string]int{}
	for _, s := range skills {
		for word := range strings.FieldsFuncSeq(strings.ToLower(s.Name+" "+s.Description), isNotEnglish) {
			if isTypoOf(lower, word) {
				uses[word]++
			}
		}
	}
	if len(uses) == 0 {
		return typed
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(uses)), func(a, b string) int { return uses[a] - uses[b] })
}

// isTypoOf reports whether typed is word with a letter added or dropped, or with two
// neighbours swapped. One replaced letter mostly gives another real word, as in
// "wedding" and "welding", and people rarely get the first letter wrong.
func isTypoOf(typed, word string) bool {
	switch extra := len(typed) - len(word); {
	case typed[0] != word[0]:
	case extra == 1 || extra == -1:
		return levenshtein.ComputeDistance(typed, word) == 1
	case extra == 0:
		for i := range len(word) - 1 {
			if typed[i] != word[i] {
				return typed[i] == word[i+1] && typed[i+1] == word[i] && typed[i+2:] == word[i+2:]
			}
		}
	}
	return false
}
