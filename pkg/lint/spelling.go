package lint

import (
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

func (c *checker) checkSpelling(key *yaml.Node, present map[string]bool) {
	if isTypoOf(key.Value, requiresKey) {
		c.add(MisspeltKey, positionOf(key), "skillpm does not read %s here: put %s under metadata", quote(key.Value), requiresKey)
		return
	}
	for _, known := range knownKeys {
		if isTypoOf(key.Value, known.name) && !present[known.name] {
			c.add(MisspeltKey, positionOf(key), "agents ignore %s: did you mean %s?", quote(key.Value), known.name)
			return
		}
	}
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// isTypoOf is stricter than the suggestions for a mistyped command, because
// authors may add any key. "agents" and "mode" are not typos of "agent" and
// "model".
func isTypoOf(typed, known string) bool {
	typed, known = separators.Replace(strings.ToLower(typed)), separators.Replace(known)
	allowed := 0 // edits
	switch {
	case len(known) >= 10:
		allowed = 2
	case len(known) >= 7 && known != "context": // one edit from "content"
		allowed = 1
	}
	switch gap := len(typed) - len(known); {
	case gap > allowed || -gap > allowed:
		return false
	case allowed < 2 && isSwapOf(typed, known):
		return true
	}
	return levenshtein.ComputeDistance(typed, known) <= allowed
}

// isSwapOf reports whether a is b with two neighbouring letters exchanged.
func isSwapOf(a, b string) bool {
	for i := 0; i+1 < len(b) && len(a) == len(b); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
