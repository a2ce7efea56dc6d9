package install

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A comment is how one kind of file spells the markers around skillpm's block.
type comment struct{ open, close string }

var (
	hashComment = comment{"# ", ""}
	htmlComment = comment{"<!-- ", " -->"}
)

func (c comment) begin() string { return c.open + "skillpm:begin (generated; do not edit)" + c.close }
func (c comment) end() string   { return c.open + "skillpm:end" + c.close }

func (c comment) marks(line, which string) bool {
	return strings.HasPrefix(strings.TrimLeft(line, " \t\uFEFF"), c.open+"skillpm:"+which)
}

// find returns the lines of the two markers, or -1 for both if there is no block.
func (c comment) find(lines []string) (begin, end int, err error) {
	begin, end = -1, -1
	for i, line := range lines {
		switch isBegin, isEnd := c.marks(line, "begin"), c.marks(line, "end"); {
		case isBegin && begin >= 0, isEnd && end >= 0:
			return 0, 0, fmt.Errorf("line %d: a skillpm marker is repeated", i+1)
		case isEnd && begin < 0:
			return 0, 0, fmt.Errorf("line %d: the end marker has no begin marker before it", i+1)
		case isBegin:
			begin = i
		case isEnd:
			end = i
		}
	}
	if begin >= 0 && end < 0 {
		return 0, 0, fmt.Errorf("line %d: the begin marker has no end marker after it", begin+1)
	}
	return begin, end, nil
}

// splice returns text with its block holding body, or with no block if body
// is empty. No byte outside the markers changes.
func (c comment) splice(text, body string) (string, error) {
	if strings.ContainsRune(text, 0) {
		return "", errors.New("it is not UTF-8 text")
	}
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

// collapseConflicts replaces each merge conflict that is between whole blocks,
// and nothing else, by one of them. A conflict inside a block needs no care.
func (c comment) collapseConflicts(lines []string) []string {
	is := func(marker string) func(string) bool {
		return func(line string) bool { return strings.HasPrefix(line, marker) }
	}
	for start := 0; start < len(lines); start++ {
		length := 0
		if is("<<<<<<<")(lines[start]) {
			length = slices.IndexFunc(lines[start:], is(">>>>>>>"))
		}
		if length <= 0 {
			continue
		}
		var block []string
		inside, onlyBlocks := false, true
		for _, line := range lines[start+1 : start+length] {
			switch {
			case c.marks(line, "begin"):
				block, inside = []string{line}, true
			case inside:
				block, inside = append(block, line), !c.marks(line, "end")
			case strings.TrimSpace(line) != "" && !is("=======")(line) && !is("|||||||")(line):
				onlyBlocks = false
			}
		}
		if onlyBlocks && !inside && block != nil {
			lines = slices.Replace(lines, start, start+length+1, block...)
		}
	}
	return lines
}
