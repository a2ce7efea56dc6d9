// Package lazy keeps work out of the start of every command.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles expr on its first call. Use it for
// every package-level pattern.
func Regexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
