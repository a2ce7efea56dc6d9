// Package suggest finds what a mistyped name was meant to be.
package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns names ordered by how like typed they are, nearest first.
func Nearest(typed string, names []string) []string {
	distances := make(map[string]int, len(names))
	for _, name := range names {
		distances[name] = distance(typed, name)
	}
	sorted := slices.Clone(names)
	slices.SortStableFunc(sorted, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return sorted
}

// Closest returns the name that typed is probably a typo of.
func Closest(typed string, names []string) (string, bool) {
	if len(names) == 0 {
		return "", false
	}
	best := Nearest(typed, names)[0]
	return best, distance(typed, best) <= max(2, len(typed)/3)
}

// distance is the edit distance, except that a name which contains typed is
// always near: people type "brainstorm" for "brainstorming".
func distance(typed, name string) int {
	typed, name = strings.ToLower(typed), strings.ToLower(name)
	d := levenshtein.ComputeDistance(typed, name)
	if len(typed) >= 3 && strings.Contains(name, typed) {
		return min(d, 2)
	}
	return d
}
