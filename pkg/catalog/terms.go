package catalog

import (
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

// A term is the unit that a task and a skill are compared by: the stem of a
// word, or one or two characters of a script written without spaces.
type term struct {
	text string
	weak bool // too common to show by itself that a skill fits
}

// terms reads text as terms, in order, leaving out stop words.
func terms(text string) []term {
	var found []term
	for _, run := range splitRuns([]rune(norm.NFKC.String(text)), changesScript) {
		if isUnspaced(run[0]) {
			found = appendCharacters(found, run)
			continue
		}
		found = appendWord(found, run)
		if parts := splitRuns(run, startsSubword); len(parts) > 1 {
			for _, part := range parts {
				found = appendWord(found, part)
			}
		}
	}
	return found
}

// splitRuns returns the runs of letters and digits in text, also split before
// each text[i] for which breaks is true.
func splitRuns(text []rune, breaks func(text []rune, i int) bool) [][]rune {
	var runs [][]rune
	start := 0
	for i := 0; i <= len(text); i++ {
		outside := i == len(text) || !unicode.In(text[i], unicode.Letter, unicode.Digit, unicode.Mark)
		if i > start && (outside || breaks(text, i)) {
			runs, start = append(runs, text[start:i]), i
		}
		if outside {
			start = i + 1
		}
	}
	return runs
}

func changesScript(text []rune, i int) bool { return isUnspaced(text[i-1]) != isUnspaced(text[i]) }

// startsSubword finds the parts of "webSearch", "PDFTool" and "text2speech",
// but sees no word in the end of "PDFs".
func startsSubword(word []rune, i int) bool {
	before, r := word[i-1], word[i]
	return unicode.IsDigit(before) != unicode.IsDigit(r) ||
		unicode.IsUpper(r) && (unicode.IsLower(before) || i+2 < len(word) && unicode.IsLower(word[i+1]))
}

func appendWord(found []term, letters []rune) []term {
	word := strings.ToLower(string(letters))
	if english.IsStopWord(word) || stopWords()[word] {
		return found
	}
	stem := english.Stem(word, true)
	// Snowball leaves the plural on a word with no vowel, such as "PDFs".
	if len(stem) > 3 && !strings.ContainsAny(stem[:len(stem)-2], "aeiouy") {
		stem = strings.TrimSuffix(stem, "s")
	}
	isNumber := !strings.ContainsFunc(word, unicode.IsLetter)
	return append(found, term{stem, len(letters) == 1 || isNumber || commonWords()[stem]})
}

// appendCharacters adds each pair of neighbours, since most Chinese words are
// two characters long, and each character as a weak term.
func appendCharacters(found []term, run []rune) []term {
	for i, r := range run {
		if isParticle(r) {
			continue
		}
		found = append(found, term{string(r), true})
		if i+1 < len(run) && !isParticle(run[i+1]) {
			pair := string(run[i : i+2])
			found = append(found, term{pair, commonWords()[pair]})
		}
	}
	return found
}

// words returns how many distinctive words the term counts as. Pairs of
// characters overlap, so only about every second pair is a word.
func (t term) words() float64 {
	switch {
	case t.weak:
		return 0
	case strings.ContainsFunc(t.text, isUnspaced):
		return 0.5
	}
	return 1
}

// isNear reports whether two stems share a long prefix, and so are probably
// forms of one word: "config" and "configur", or "analyz" and "analysi".
func isNear(a, b string) bool {
	shorter, shared := min(len(a), len(b)), 0
	for shared < shorter && a[shared] == b[shared] {
		shared++
	}
	if shared < 4 || a == b || strings.ContainsFunc(a, isUnspaced) {
		return false
	}
	return shared == shorter || shared >= 5 && shared == shorter-1
}
