// Package tokens counts text with the o200k_base encoding.
package tokens

import (
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"
)

var encoding = sync.OnceValue(codec.NewO200kBase)

// Count returns the number of tokens in text. The first call loads the
// vocabulary. It is safe for concurrent use.
func Count(text string) int {
	n, _ := encoding().Count(text)
	return n
}
