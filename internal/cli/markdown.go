package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/text/printable"
)

// This file lays out the body of a pull request. Text from upstream appears only
// as code, where it can be no link, mention, reference or markup.

const (
	// maxBody is in bytes. It leaves a bot room below GitHub's 65,536 characters.
	maxBody = 60_000
	// maxSpan bounds a name, a path, a subject or a message.
	maxSpan = 300
	// leastDiff is the room for its diff without which a change gets only a line.
	leastDiff = 1_000
	// maxFence is the longest fence. GitHub's parser mishandles very long ones.
	maxFence = 32
)

// A section is one change.
type section struct {
	title  string
	alerts []string // what a reviewer must not miss, even if the section is cut to a line
	facts  []string // more items of its list
	file   string   // what diff compares
	diff   []string // lines, from diffLines
}

// visible escapes what a reader would not see or a CI runner would obey, and any
// run of backticks that no fence could hold.
func visible(line string) string {
	var b strings.Builder
	for _, r := range printable.Text(line) {
		if r == '\n' || unicode.Is(unicode.Cf, r) || r != '\uFE0F' && unicode.Is(unicode.Variation_Selector, r) {
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return inert(strings.ReplaceAll(b.String(), strings.Repeat("`", maxFence), strings.Repeat("`", maxFence-1)+`\x60`))
}

// fenceFor returns a run of backticks that text lacks.
func fenceFor(text, shortest string) string {
	for strings.Contains(text, shortest) {
		shortest += "`"
	}
	return shortest
}

// codeSpan returns text as inline code.
func codeSpan(text string) string {
	text = cmp.Or(printable.Clip(visible(text), maxSpan), " ")
	fence := fenceFor(text, "`")
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// diffLines returns the hunks of a diff. It takes any bytes for text, or one zero
// byte would hide a change.
func diffLines(before, after []byte) (lines []string) {
	const header = 3
	for line := range strings.Lines(string(diff.Diff("a", before, "b", after))) {
		lines = append(lines, visible(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")))
	}
	return lines[min(header, len(lines)):]
}

func sizeOf(lines []string) (size int) {
	for _, line := range lines {
		size += len(line) + 1
	}
	return size
}

// cutDiff fits a diff into room bytes, and counts the changed lines that it could
// not keep whole. The unchanged lines go first.
func cutDiff(lines []string, room int) (kept []string, lost int) {
	if sizeOf(lines) <= room {
		return lines, 0
	}
	for _, line := range lines {
		switch {
		case line[0] == ' ':
		case len(line) < room:
			kept, room = append(kept, line), room-len(line)-1
		default:
			// A long line takes half of what is left, so that the lines after it get some.
			if room > 200 {
				kept, room = append(kept, printable.Clip(line, room/2-len("…\n"))), room/2
			}
			if line[0] == '+' || line[0] == '-' {
				lost++
			}
		}
	}
	return kept, lost
}

// asLine returns the shortest form of s.
func (s section) asLine() string {
	return "- " + strings.Join(append([]string{s.title}, s.alerts...), "; ") + "\n"
}

// maxFold bounds what stands around a diff.
const maxFold = 250

func (s section) head() string {
	text := "\n### " + s.title + "\n\n"
	for _, item := range slices.Concat(s.alerts, s.facts) {
		text += "- " + item + "\n"
	}
	return text
}

// fold returns the diff of s, in at most room+maxFold bytes.
func (s section) fold(room int) (text string, isCut bool) {
	if len(s.diff) == 0 {
		return "", false
	}
	kept, lost := cutDiff(s.diff, room)
	if lost > 0 {
		text = "\n**The diff is cut: it lacks all or part of " + count(lost, "changed line") + ".**\n"
	}
	code := strings.Join(kept, "\n")
	fence := fenceFor(code, "```")
	return text + "\n<details><summary>Diff of " + s.file + "</summary>\n\n" + fence + "diff\n" + code + "\n" + fence + "\n\n</details>\n", lost > 0
}

// layOutBody fits sections into maxBody, and says at the top what it has cut.
// Each gets a line if there is room, then its facts and the start of its diff,
// and then the diffs share what is left. Those with alerts go first.
func layOutBody(sections []section, footer string) string {
	slices.SortStableFunc(sections, func(a, b section) int { return min(len(b.alerts), 1) - min(len(a.alerts), 1) })
	room := maxBody - len(footer) - 1_000 // for the headings and the notice
	named, whole := 0, 0
	for ; named < len(sections) && len(sections[named].asLine()) <= room; named++ {
		room -= len(sections[named].asLine())
	}
	var wanted, given []int // bytes for each diff
	for ; whole < named; whole++ {
		s := sections[whole]
		size := sizeOf(s.diff)
		cost := len(s.head()) + maxFold + min(size, leastDiff) - len(s.asLine())
		if cost > room {
			break
		}
		room, wanted, given = room-cost, append(wanted, size), append(given, min(size, leastDiff))
	}
	order := parallel.Indexes(whole)
	slices.SortStableFunc(order, func(a, b int) int { return wanted[a] - wanted[b] })
	for n, i := range order {
		more := min(wanted[i]-given[i], room/(whole-n))
		given[i], room = given[i]+more, room-more
	}

	var body strings.Builder
	cutDiffs := 0
	for i, s := range sections[:whole] {
		fold, isCut := s.fold(given[i])
		if body.WriteString(s.head() + fold); isCut {
			cutDiffs++
		}
	}
	if named > whole {
		body.WriteString("\n### More changes\n\n")
	}
	for _, s := range sections[whole:named] {
		body.WriteString(s.asLine())
	}
	return "## Skill updates\n" + cutNotice(cutDiffs, named-whole, sections[named:]) + body.String() + footer
}

func cutNotice(cutDiffs, onlyNamed int, unnamed []section) string {
	var cuts []string
	if cutDiffs > 0 {
		cuts = append(cuts, "shortens "+count(cutDiffs, "diff"))
	}
	if onlyNamed > 0 {
		cuts = append(cuts, "only names "+count(onlyNamed, "change"))
	}
	if len(unnamed) > 0 {
		alerts := len(slices.DeleteFunc(slices.Clone(unnamed), func(s section) bool { return len(s.alerts) == 0 }))
		cuts = append(cuts, fmt.Sprintf("leaves out %s (%s with a warning)", count(len(unnamed), "change"), number(alerts)))
	}
	if len(cuts) == 0 {
		return ""
	}
	return "\n**This description is cut to fit.** It " + strings.Join(cuts, ", ") +
		". To read everything, run `skillpm diff --upstream` on the base branch, with `--latest` if ranges moved.\n"
}
