package scripttest

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillpm/skillpm/pkg/tokens"
)

// addedTokens asserts that one saved request has at most N tokens more than another.
func addedTokens(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, len(args) == 3, "addedtokens BEFORE AFTER N")
	added := requestTokens(ts, args[1]) - requestTokens(ts, args[0])
	found := fmt.Sprintf("%s has %d more tokens", args[1], added)
	ts.Logf("%s", found)
	expect(ts, neg, added <= parseCount(ts, args[2]), found)
}

// requestTokens counts the strings of a JSON file, without their escapes.
func requestTokens(ts *testscript.TestScript, file string) (n int) {
	decoder := json.NewDecoder(strings.NewReader(ts.ReadFile(file)))
	for {
		token, err := decoder.Token()
		if err == io.EOF {
			return n
		}
		ts.Check(err)
		if text, ok := token.(string); ok {
			n += tokens.Count(text)
		}
	}
}
