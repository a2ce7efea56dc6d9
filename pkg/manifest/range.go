package manifest

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
)

// Latest is the version that means the highest stable tag.
const Latest = "latest"

// A Range is a set of versions, with the meaning that npm gives it.
//
// Package semver parses the text and compares the versions. Its own meaning
// differs from npm's for pre-releases and for a few shorthands, such as ~0.0.0,
// so each shorthand is first rewritten as plain comparisons.
type Range struct {
	alternatives []alternative
}

// An alternative is one of the parts of a range that || separates.
type alternative struct {
	comparisons []*semver.Constraints
	prereleases []*semver.Version // those that the comparisons name
}

// parsedRanges holds each valid range by its text. Parsing is slow, and a
// project repeats a few ranges for all of its skills.
var parsedRanges sync.Map

// ParseRange reads a semver range, or Latest.
func ParseRange(text string) (*Range, error) {
	if r, ok := parsedRanges.Load(text); ok {
		return r.(*Range), nil
	}
	r, err := parseRange(text)
	if err == nil {
		parsedRanges.Store(text, r)
	}
	return r, err
}

func parseRange(text string) (*Range, error) {
	if text == Latest {
		text = "*"
	}
	invalid := fmt.Errorf("%q is not a semver range such as ^1.2; a branch or commit is a ref, written #%[1]s", text)
	parsed, err := semver.NewConstraint(text)
	if err != nil {
		return nil, invalid
	}
	// String writes each comparison as one word, with no commas or hyphen ranges.
	r := &Range{}
	for words := range strings.SplitSeq(parsed.String(), " || ") {
		var a alternative
		for word := range strings.FieldsSeq(words) {
			if err := a.add(word); err != nil {
				return nil, invalid
			}
		}
		r.alternatives = append(r.alternatives, a)
	}
	return r, nil
}

// Check reports whether v is in the range. A pre-release is in it only if it
// meets an alternative that names a pre-release of the same X.Y.Z.
func (r *Range) Check(v *semver.Version) bool {
	return slices.ContainsFunc(r.alternatives, func(a alternative) bool { return a.check(v) })
}

// Spans is Check without the rule for pre-releases, so <2.0.0 spans 1.5.0-rc.1.
func (r *Range) Spans(v *semver.Version) bool {
	return slices.ContainsFunc(r.alternatives, func(a alternative) bool { return a.spans(v) })
}

func (a *alternative) spans(v *semver.Version) bool {
	return !slices.ContainsFunc(a.comparisons, func(c *semver.Constraints) bool { return !c.Check(v) })
}

func (a *alternative) check(v *semver.Version) bool {
	if !a.spans(v) {
		return false
	}
	return v.Prerelease() == "" || slices.ContainsFunc(a.prereleases, func(named *semver.Version) bool {
		return named.Major() == v.Major() && named.Minor() == v.Minor() && named.Patch() == v.Patch()
	})
}

// add narrows the alternative by one comparison, such as ^1.2.
func (a *alternative) add(word string) error {
	version := strings.TrimLeft(word, "=!<>~^")
	operator := strings.TrimSuffix(word, version)
	p, err := parsePartial(version)
	if err != nil {
		return err
	}
	comparison, err := semver.NewConstraint(p.expand(operator))
	if err != nil {
		return err
	}
	comparison.IncludePrerelease = true // check applies the rule for pre-releases
	a.comparisons = append(a.comparisons, comparison)
	if p.lowest.Prerelease() != "" && operator != "!=" {
		a.prereleases = append(a.prereleases, p.lowest)
	}
	return nil
}

// A partial is a version that may leave out its last numbers, as 1.2 and 1.x do.
type partial struct {
	lowest *semver.Version // with zeros for the missing numbers
	given  int             // how many of the three numbers it has
}

func parsePartial(text string) (partial, error) {
	text, _, _ = strings.Cut(strings.TrimPrefix(text, "v"), "+")
	core, prerelease, _ := strings.Cut(text, "-")
	numbers := strings.Split(core, ".")
	if wildcard := slices.IndexFunc(numbers, func(n string) bool { return n == "x" || n == "X" || n == "*" }); wildcard >= 0 {
		numbers, prerelease = numbers[:wildcard], ""
	}
	full := strings.Join(slices.Concat(numbers, []string{"0", "0", "0"})[:3], ".")
	lowest, err := semver.NewVersion(full)
	if err != nil {
		return partial{}, err
	}
	return partial{semver.New(lowest.Major(), lowest.Minor(), lowest.Patch(), prerelease, ""), len(numbers)}, nil
}

// expand returns what the operator means for p, as comparisons with full
// versions. X.Y.Z-0 is the lowest pre-release of X.Y.Z.
func (p partial) expand(operator string) string {
	const everything, nothing = ">=0.0.0-0", "<0.0.0-0"
	if p.given == 0 {
		if operator == "<" || operator == ">" || operator == "!=" {
			return nothing
		}
		return everything
	}
	lowest := p.lowest.String()
	switch operator {
	case "^":
		return fmt.Sprintf(">=%s <%s-0", lowest, p.next(p.fixedByCaret()))
	case "~", "~>":
		return fmt.Sprintf(">=%s <%s-0", lowest, p.next(min(p.given, 2)))
	}
	if p.given == 3 {
		return operator + lowest
	}
	next, below := p.next(p.given), "<"+lowest
	if p.lowest.Prerelease() == "" {
		below += "-0"
	}
	switch operator {
	case ">=", "=>":
		return ">=" + lowest
	case ">":
		return ">=" + next
	case "<":
		return below
	case "<=", "=<":
		return "<" + next + "-0"
	case "!=":
		return fmt.Sprintf("%s || >=%s-0", below, next)
	}
	return fmt.Sprintf(">=%s <%s-0", lowest, next)
}

// fixedByCaret returns how many numbers ^ holds fixed: those up to the first
// that is not zero.
func (p partial) fixedByCaret() int {
	switch {
	case p.lowest.Major() > 0:
		return 1
	case p.lowest.Minor() > 0:
		return min(p.given, 2)
	}
	return p.given
}

// next returns the first release that differs from p in its first n numbers.
func (p partial) next(n int) string {
	numbers := [3]uint64{p.lowest.Major(), p.lowest.Minor(), p.lowest.Patch()}
	numbers[n-1]++
	clear(numbers[n:])
	return fmt.Sprintf("%d.%d.%d", numbers[0], numbers[1], numbers[2])
}
