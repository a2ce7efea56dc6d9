// Package terms reads English and Chinese text as the terms that a search compares.
package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

// A Term is the stem of a word, or one or two characters of a script that is
// written without spaces.
type Term struct {
	Text     string
	Word     string // as it was written, in lower case
	Weak     bool   // too common to say what a text is about
	Unspaced bool   // Chinese, or another script without spaces
}

// A Reader remembers the words that it has stemmed, which makes reading many
// texts several times faster. The zero value is ready to use. It is not safe
// for concurrent use.
type Reader struct {
	words map[string][]Term
}

// Of returns the terms of text, in order, without stop words.
func Of(text string) []Term { return new(Reader).Append(nil, text) }

// Append adds the terms of text to found, in order, without stop words.
func (r *Reader) Append(found []Term, text string) []Term {
	text = norm.NFKC.String(text)
	start, current := 0, separator
	for i, c := range text + " " {
		next := classOf(c)
		if next == current {
			continue
		}
		switch current {
		case spaced:
			found = append(found, r.word(spellSigns(text[start:i], text[i:]))...)
		case unspaced:
			found = appendCharacters(found, []rune(text[start:i]))
		case separator:
		}
		start, current = i, next
	}
	return found
}

// spellSigns returns the word, or the usual spelling of the language whose name
// it starts: "cpp" for C++, "csharp" for C# and "fsharp" for F#.
func spellSigns(word, after string) string {
	switch {
	case (word == "C" || word == "c") && strings.HasPrefix(after, "++"):
		return "cpp"
	case len(word) == 1 && strings.ContainsAny(word, "CcFf") && strings.HasPrefix(after, "#"):
		return strings.ToLower(word) + "sharp"
	}
	return word
}

type class int

const (
	separator class = iota
	spaced
	unspaced
)

func classOf(r rune) class {
	switch {
	case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9':
		return spaced
	case r < utf8.RuneSelf, !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark):
		return separator
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return unspaced
	}
	return spaced
}

// maxWordBytes keeps hashes and encoded data, in bytes, from being read as words.
const maxWordBytes = 64

// word returns the term of a word, and those of its parts if it has any.
func (r *Reader) word(word string) []Term {
	found, ok := r.words[word]
	if ok || len(word) > maxWordBytes {
		return found
	}
	letters, start := []rune(word), 0
	found = appendWord(nil, letters)
	for i := 1; i < len(letters); i++ {
		if startsSubword(letters, i) {
			found, start = appendWord(found, letters[start:i]), i
		}
	}
	if start > 0 {
		found = appendWord(found, letters[start:])
	}
	if r.words == nil {
		r.words = map[string][]Term{}
	}
	r.words[strings.Clone(word)] = found
	return found
}

// startsSubword finds the parts of "webSearch", "PDFTool" and "text2speech",
// but sees no word in the end of "PDFs".
func startsSubword(word []rune, i int) bool {
	before, r := word[i-1], word[i]
	return unicode.IsDigit(before) != unicode.IsDigit(r) ||
		unicode.IsUpper(r) && (unicode.IsLower(before) || i+2 < len(word) && unicode.IsLower(word[i+1]))
}

func appendWord(found []Term, letters []rune) []Term {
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
	return append(found, Term{Text: stem, Word: word, Weak: len(letters) == 1 || isNumber || commonWords()[stem]})
}

// appendCharacters adds each pair of neighbours, since most Chinese words are
// two characters long, and each character as a weak term.
func appendCharacters(found []Term, run []rune) []Term {
	for i, r := range run {
		if isParticle(r) {
			continue
		}
		found = append(found, Term{Text: string(r), Word: string(r), Weak: true, Unspaced: true})
		if i+1 < len(run) && !isParticle(run[i+1]) {
			pair := string(run[i : i+2])
			found = append(found, Term{Text: pair, Word: pair, Weak: commonWords()[pair], Unspaced: true})
		}
	}
	return found
}
