package rank

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/text/terms"
)

// wordList has a line for each Chinese term: the term, and then English stems,
// each followed by its weight in percent. internal/testing/wordlist writes it.
//
//go:embed zh-en.txt
var wordList string

var dictionary = sync.OnceValue(func() map[string]string {
	entries := map[string]string{}
	for line := range strings.Lines(wordList) {
		if chinese, english, _ := strings.Cut(line, " "); chinese != "#" {
			entries[chinese] = english
		}
	}
	return entries
})

// A translation is an English stem that some Chinese text may stand for.
type translation struct {
	stem   string
	weight float64 // above 0, and at most 1
	from   string  // the first Chinese term that gave it
}

// translate returns the translations of the Chinese terms in text, each stem once.
func translate(text []terms.Term) []translation {
	var found []translation
	position, seen := map[string]int{}, map[string]bool{}
	for _, t := range text {
		if !t.Unspaced || seen[t.Text] {
			continue
		}
		seen[t.Text] = true
		for fields := strings.Fields(dictionary()[t.Text]); len(fields) >= 2; fields = fields[2:] {
			i, ok := position[fields[0]]
			if !ok {
				i, position[fields[0]] = len(found), len(found)
				found = append(found, translation{stem: fields[0], from: t.Text})
			}
			percent, _ := strconv.Atoi(fields[1])
			found[i].weight = min(found[i].weight+float64(percent)/100, 1)
		}
	}
	return found
}
