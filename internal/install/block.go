package install

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/lineends"
)

// A comment is how one kind of file spells the markers around skillpm's block.
type comment struct{ open, close string }

var (
	hashComment = comment{"# ", ""}
	htmlComment = comment{"<!-- ", " -->"}
)

const markerNote = " (generated; do not edit)"

func (c comment) begin() string { return c.open + "skillpm:begin" + markerNote + c.close }
func (c comment) end() string   { return c.open + "skillpm:end" + c.close }

const byteOrderMark = "\uFEFF"

// isMarker reports whether line is marker, with or without its note, and nothing more.
func isMarker(line, marker string) bool {
	line = strings.TrimSpace(line)
	return line == marker || line == strings.Replace(marker, markerNote, "", 1)
}

// find returns the lines of the two markers, or -1 for both if there is no block.
func (c comment) find(lines []string) (begin, end int, err error) {
	begin, end = -1, -1
	for i, line := range lines {
		switch isBegin, isEnd := isMarker(line, c.begin()), isMarker(line, c.end()); {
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

// splice returns text with its block holding body, or with no block if body
// is empty. No byte outside the markers changes.
func (c comment) splice(text, body string) (string, error) {
	rest := strings.TrimLeft(text, byteOrderMark)
	spliced, err := c.spliceLines(rest, body)
	return strings.TrimSuffix(text, rest) + spliced, err
}

func (c comment) spliceLines(text, body string) (string, error) {
	lines := c.collapseConflicts(slices.Collect(strings.Lines(text)))
	begin, end, err := c.find(lines)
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
	if text != "" && !strings.HasSuffix(text, newline+newline) {
		text += newline
	}
	return text + c.begin() + newline + inner + c.end() + newline, nil
}

// collapseConflicts resolves each merge conflict whose sides hold only a whole
// block, by keeping one side. A conflict inside a block is overwritten anyway.
func (c comment) collapseConflicts(lines []string) []string {
	var kept []string
	start := -1
	for _, line := range lines {
		kept = append(kept, line)
		switch {
		case strings.HasPrefix(line, "<<<<<<<"):
			start = len(kept) - 1
		case strings.HasPrefix(line, ">>>>>>>") && start >= 0:
			if block := c.soleBlock(kept[start+1 : len(kept)-1]); block != nil {
				kept = append(kept[:start], block...)
			}
			start = -1
		}
	}
	return kept
}

// soleBlock returns the first side of a conflict that has a block. It returns
// nil if any side has other text too.
func (c comment) soleBlock(conflict []string) []string {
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
		begin, end, err := c.find(side)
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

// writeBlock plans the marked block of a file. An empty body removes the block.
func (p *Plan) writeBlock(name string, file fstxn.File, c comment, body string) error {
	if bytes.IndexByte(file.Data, 0) >= 0 {
		return diag.New(diag.BrokenMarkers, "cannot keep a block in %s: it is not UTF-8 text", p.tree.show(name)).WithHint("save it as UTF-8")
	}
	text, err := c.splice(string(file.Data), body)
	if err != nil {
		return diag.New(diag.BrokenMarkers, "cannot keep a block in %s: %w", p.tree.show(name), err).
			WithHint("leave one line `%s` and, after it, one line `%s`, or neither", c.begin(), c.end())
	}
	return p.writeGenerated(name, file, text, false)
}

// writeGenerated plans a generated file, unless only its line ends differ.
// Empty text removes the file.
func (p *Plan) writeGenerated(name string, file fstxn.File, text string, backup bool) error {
	var data []byte
	if text != "" {
		data = []byte(text)
	}
	if bytes.Equal(lineends.ToLF(file.Data), lineends.ToLF(data)) {
		return nil
	}
	kind := Stale
	if file.Data == nil {
		kind = Missing
	}
	p.Drift = append(p.Drift, Change{kind, p.tree.show(name)})
	return p.WriteFile(file, data, backup)
}
