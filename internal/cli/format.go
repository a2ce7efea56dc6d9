package cli

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/module"

	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// versionOf returns a version for display. A pseudo-version is shown as its
// commit.
func versionOf(e *lockfile.Entry) string {
	switch {
	case e == nil:
		return ""
	case e.IsFolder():
		return ops.LocalVersion
	}
	return shortVersion(e.Version)
}

func shortVersion(version string) string {
	if rev, err := module.PseudoVersionRev(version); err == nil {
		return rev[:min(len(rev), 7)]
	}
	return version
}

func describeCost(e lockfile.Entry) string {
	cost := fmt.Sprintf("%s + %s tokens", number(e.Tokens.Metadata), number(e.Tokens.Body))
	if len(e.Capabilities) > 0 {
		cost += "; " + join(e.Capabilities)
	}
	if e.License != "" {
		cost += "; licence: " + license.Expression(e.License).Label()
	}
	return cost
}

// number groups n's digits in threes.
func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > strings.Count(digits, "-"); i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func join[S ~string](words []S) string { return strings.Join(plainly(words), ", ") }

func plainly[S ~string](words []S) []string {
	plain := make([]string, len(words))
	for i, w := range words {
		plain[i] = string(w)
	}
	return plain
}

// placeOf writes a skill's place as a source. The ref may be empty.
func placeOf(location manifest.Location, path, ref string) string {
	if path == "." {
		path = ""
	}
	return manifest.Source{Location: location.Short(), Path: path, Ref: ref}.String()
}
