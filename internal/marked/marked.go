// Package marked edits the block that skillpm generates inside a user's file:
//
//	# skillpm:begin (generated; do not edit)
//	...
//	# skillpm:end
package marked

import (
	"fmt"
	"slices"
	"strings"
)

// A Style is how one kind of file writes the block.
type Style struct {
	Open, Close string // the comment around a marker
	Gap         bool   // a blank line comes before a new block
}

// The styles of the files that a project commits.
var (
	Hash = Style{Open: "# ", Gap: true}
	HTML = Style{Open: "<!-- ", Close: " -->", Gap: true}
)

const markerNote = " (generated; do not edit)"

// Begin returns the line that starts a block.
func (s Style) Begin() string { return s.Open + "skillpm:begin" + markerNote + s.Close }

// End returns the line that ends a block.
func (s Style) End() string { return s.Open + "skillpm:end" + s.Close }

// isMarker reports whether line is marker, with or without its note, and nothing more.
func isMarker(line, marker string) bool {
	line = strings.TrimSpace(line)
	return line == marker || line == strings.Replace(marker, markerNote, "", 1)
}

// find returns the lines of the two markers, or -1 for both if there is no block.
func (s Style) find(lines []string) (begin, end int, err error) {
	begin, end = -1, -1
	for i, line := range lines {
		switch isBegin, isEnd := isMarker(line, s.Begin()), isMarker(line, s.End()); {
		case isBegin && begin >= 0, isEnd && end >= 0:
			return -1, -1, fmt.Errorf("line %d: a skillpm marker is repeated", i+1)
		case isEnd && begin < 0:
			return -1, -1, fmt.Errorf("line %d: the end marker has no begin marker before it", i+1)
		case isBegin:
			begin = i
		case isEnd:
			end = i
		}
	}
	if begin >= 0 && end < 0 {
		return -1, -1, fmt.Errorf("line %d: the begin marker has no end marker after it", begin+1)
	}
	return begin, end, nil
}

// Splice returns text with its block holding body, or with no block if body
// is empty. No byte outside the markers changes. It fails if a marker is
// repeated or unpaired, since it cannot then tell which lines are the user's.
func (s Style) Splice(text, body string) (string, error) {
	rest := strings.TrimLeft(text, "\uFEFF")
	spliced, err := s.spliceLines(rest, body)
	return strings.TrimSuffix(text, rest) + spliced, err
}

func (s Style) spliceLines(text, body string) (string, error) {
	lines := s.collapseConflicts(slices.Collect(strings.Lines(text)))
	begin, end, err := s.find(lines)
	if err != nil {
		return "", err
	}
	newline := "\n"
	if len(lines) > 0 && strings.HasSuffix(lines[max(begin, 0)], "\r\n") {
		newline = "\r\n"
	}
	inner := strings.ReplaceAll(body, "\n", newline)
	switch {
	case begin >= 0 && body == "":
		return strings.Join(slices.Delete(lines, begin, end+1), ""), nil
	case begin >= 0:
		return strings.Join(slices.Replace(lines, begin+1, end, inner), ""), nil
	case body == "":
		return text, nil
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	if s.Gap && text != "" && !strings.HasSuffix(text, newline+newline) {
		text += newline
	}
	return text + s.Begin() + newline + inner + s.End() + newline, nil
}

// collapseConflicts resolves each merge conflict whose sides hold only a whole
// block, by keeping one side. A conflict inside a block is overwritten anyway.
func (s Style) collapseConflicts(lines []string) []string {
	var kept []string
	start := -1
	for _, line := range lines {
		kept = append(kept, line)
		switch {
		case strings.HasPrefix(line, "<<<<<<<"):
			start = len(kept) - 1
		case strings.HasPrefix(line, ">>>>>>>") && start >= 0:
			if block := s.soleBlock(kept[start+1 : len(kept)-1]); block != nil {
				kept = append(kept[:start], block...)
			}
			start = -1
		}
	}
	return kept
}

// soleBlock returns the first side of a conflict that has a block. It returns
// nil if any side has other text too.
func (s Style) soleBlock(conflict []string) []string {
	sides := [][]string{nil}
	for _, line := range conflict {
		if strings.HasPrefix(line, "=======") || strings.HasPrefix(line, "|||||||") {
			sides = append(sides, nil)
		} else {
			sides[len(sides)-1] = append(sides[len(sides)-1], line)
		}
	}
	var first []string
	for _, side := range sides {
		begin, end, err := s.find(side)
		outside := slices.Concat(side[:max(begin, 0)], side[end+1:])
		if err != nil || strings.TrimSpace(strings.Join(outside, "")) != "" {
			return nil
		}
		if first == nil && begin >= 0 {
			first = side
		}
	}
	return first
}
