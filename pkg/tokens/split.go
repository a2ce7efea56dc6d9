package tokens

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A class is the set of the pattern's character classes that hold a character.
type class uint8

const (
	upper   class = 1 << iota // [\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]
	lower                     // [\p{Ll}\p{Lm}\p{Lo}\p{M}]
	number                    // \p{N}
	space                     // \s
	newline                   // [\r\n]
	prefix                    // [^\r\n\p{L}\p{N}]
	symbol                    // [^\s\p{L}\p{N}]
)

func classOf(r rune) class {
	switch {
	case r == '\r' || r == '\n':
		return space | newline
	case unicode.IsLetter(r):
		switch {
		case unicode.IsLower(r):
			return lower
		case unicode.IsUpper(r) || unicode.IsTitle(r):
			return upper
		}
		return upper | lower
	case unicode.IsSpace(r):
		return space | prefix
	case unicode.IsNumber(r):
		return number
	case unicode.IsMark(r):
		return upper | lower | prefix | symbol
	}
	return prefix | symbol
}

var asciiClasses = func() (classes [utf8.RuneSelf]class) {
	for r := range classes {
		classes[r] = classOf(rune(r))
	}
	return classes
}()

// classAt returns the class of the character at i and where the next starts.
// Past the end there is no class.
func classAt(text string, i int) (class, int) {
	if i >= len(text) {
		return 0, i
	}
	if c := text[i]; c < utf8.RuneSelf {
		return asciiClasses[c], i + 1
	}
	r, size := utf8.DecodeRuneInString(text[i:])
	return classOf(r), i + size
}

// skip returns the end of the run of characters of class want from i.
func skip(text string, i int, want class) int {
	for {
		for i < len(text) && text[i] < utf8.RuneSelf && asciiClasses[text[i]]&want != 0 {
			i++
		}
		c, next := classAt(text, i)
		if c&want == 0 {
			return i
		}
		i = next
	}
}

// pieceLength returns the length of the first piece of text; no token spans
// two. It matches the encoding's pattern, whose alternatives are, in order:
//
//	prefix? upper* lower+ contraction?
//	prefix? upper+ lower* contraction?
//	number{1,3}
//	" "? symbol+ [\r\n/]*
//	space* newline+
//	space+(?!\S)
//	space+
func pieceLength(text string) int {
	first, second := classAt(text, 0)
	start := 0
	if first&prefix != 0 && first&lower == 0 { // a mark is a word's start, rather than its prefix
		start = second
	}
	if end := wordEnd(text, start); end > start {
		return end + contractionLength(text[end:])
	}
	if first&number != 0 {
		end := second
		for range 2 {
			if c, next := classAt(text, end); c&number != 0 {
				end = next
			}
		}
		return end
	}
	if start = 0; text[0] == ' ' {
		start = 1
	}
	if end := skip(text, start, symbol); end > start {
		for end < len(text) && (text[end] == '\r' || text[end] == '\n' || text[end] == '/') {
			end++
		}
		return end
	}
	run := text[:skip(text, 0, space)]
	if i := strings.LastIndexAny(run, "\r\n"); i >= 0 {
		return i + 1
	}
	if _, last := utf8.DecodeLastRuneInString(run); len(run) < len(text) && len(run) > last {
		return len(run) - last
	}
	return len(run)
}

// wordEnd matches upper* lower+, or else upper*.
func wordEnd(text string, i int) int {
	lastLower := 0
	for {
		c, next := classAt(text, i)
		switch {
		case c&(upper|lower) == lower:
			return skip(text, next, lower)
		case c&upper == 0 && lastLower > 0:
			return lastLower
		case c&upper == 0:
			return i
		case c&lower != 0:
			lastLower = next
		}
		i = next
	}
}

func contractionLength(text string) int {
	if text == "" || text[0] != '\'' {
		return 0
	}
	// The long s is an s where case is ignored.
	for _, c := range []string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d", "'ſ"} {
		if len(text) >= len(c) && strings.EqualFold(text[:len(c)], c) {
			return len(c)
		}
	}
	return 0
}
