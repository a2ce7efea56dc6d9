package catalog

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text is shortened to a width, measured in Latin letters, so that cutting
// needs no tokenizer. Whether the result meets a budget is always counted.

// ideographWidth is about how many Latin letters cost as many tokens as one
// Chinese character.
const ideographWidth = 4

func runeWidth(r rune) int {
	if isCJK(r) {
		return ideographWidth
	}
	return 1
}

func textWidth(s string) int {
	width := 0
	for _, r := range s {
		width += runeWidth(r)
	}
	return width
}

func isCJK(r rune) bool {
	return r >= utf8.RuneSelf && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}

// isUnspaced reports whether r is of a script in which spaces do not show
// where each word ends.
func isUnspaced(r rune) bool {
	return isCJK(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// shorten cuts s to width, after a word or a CJK character, and marks the
// cut with an ellipsis. If not even one word fits, nothing is left.
func shorten(s string, width int) string {
	cut, previous := 0, rune(0)
	for i, r := range s {
		if unicode.IsSpace(r) || (isUnspaced(r) || isUnspaced(previous)) && !unicode.IsMark(r) {
			cut = i
		}
		if width -= runeWidth(r); width < 0 {
			kept := strings.TrimRight(s[:cut], " \t\r\n.,;:-–—(。，、；：（")
			if kept == "" {
				return ""
			}
			return kept + "…"
		}
		previous = r
	}
	return s
}
