package cli

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/skillpm/skillpm/internal/text/printable"
)

const (
	columnGap       = "  "
	narrowestColumn = 12
)

// Table prints rows in aligned columns under header. On a terminal it truncates
// the widest columns until the rows fit. Piped output is never truncated.
func (p *printer) Table(header []string, rows [][]string) {
	for i, line := range layOut(slices.Concat([][]string{header}, rows), p.stdout.width) {
		if i == 0 {
			p.Line(span{bold, line})
		} else {
			p.Line(span{plain, line})
		}
	}
}

// layOut aligns rows by display width. A limit of 0 is no limit.
func layOut(rows [][]string, limit int) []string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(printable.Line(cell)))
		}
	}
	if limit > 0 {
		shrink(widths, limit-len(columnGap)*(len(widths)-1))
	}
	lines := make([]string, len(rows))
	for r, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = runewidth.FillRight(runewidth.Truncate(printable.Line(cell), widths[i], "…"), widths[i])
		}
		lines[r] = strings.TrimRight(strings.Join(cells, columnGap), " ")
		if limit > widths[0] {
			lines[r] = runewidth.Truncate(lines[r], limit, "…")
		}
	}
	return lines
}

// shrink narrows widths to fit room. The first column holds the name that
// the user will type next, so it is never cut.
func shrink(widths []int, room int) {
	for _, w := range widths {
		room -= w
	}
	for rest := widths[1:]; room < 0 && len(rest) > 0; room++ {
		widest := slices.Index(rest, slices.Max(rest))
		if rest[widest] <= narrowestColumn {
			return
		}
		rest[widest]--
	}
}
