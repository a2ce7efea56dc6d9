// Package tokens counts text as OpenAI's tiktoken does with the o200k_base
// encoding. Special tokens, such as <|endoftext|>, are counted as plain text.
//
// It has its own splitter and merger because tiktoken-go/tokenizer takes 50 ms
// to load, and miscounts lines of only white space.
//
// The vocabulary in o200k_base.bin is OpenAI's, under the MIT licence. It holds
// each token in order of rank, as one byte of length and then its bytes.
package tokens

// Count returns the number of tokens in text. The first call indexes the
// vocabulary, which takes a few milliseconds. It is safe for concurrent use.
func Count(text string) int {
	if text == "" {
		return 0
	}
	m := merger{vocabulary: loadVocabulary()}
	return m.countText(text)
}

func (m *merger) countText(text string) int {
	count := 0
	for text != "" {
		n := pieceLength(text)
		count += m.count(text[:n])
		text = text[n:]
	}
	return count
}
