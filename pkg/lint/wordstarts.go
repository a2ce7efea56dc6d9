package lint

import "encoding/binary"

// wordStarts marks the first two bytes of some words, so that one quick pass over
// a text finds where any of them may be.
type wordStarts [1 << 16]bool

func (s *wordStarts) add(word string) { s[binary.LittleEndian.Uint16([]byte(word))] = true }

// next returns the first offset from at where a word may start, or else len(text).
func (s *wordStarts) next(text []byte, at int) int {
	for ; at+8 <= len(text); at += 7 {
		w := binary.LittleEndian.Uint64(text[at:])
		if s[uint16(w)] || s[uint16(w>>8)] || s[uint16(w>>16)] || s[uint16(w>>24)] || s[uint16(w>>32)] || s[uint16(w>>40)] || s[uint16(w>>48)] {
			break
		}
	}
	for ; at+2 <= len(text); at++ {
		if s[binary.LittleEndian.Uint16(text[at:])] {
			return at
		}
	}
	return len(text)
}
