package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/rank"
)

// FormatMatches writes a line for each match: its name, score and description,
// separated by tabs. Its reasons follow, each on a line that starts with a tab.
// To meet a budget it shortens the descriptions, and then drops the worst matches.
func FormatMatches(matches []Match, opts MatchOptions) (string, error) {
	if err := opts.Format.check(Markdown, JSON); err != nil {
		return "", err
	}
	widest := 0
	for _, m := range matches {
		widest = max(widest, m.width())
	}
	b := budget{limit: opts.Budget}
	for n := len(matches); n >= min(1, len(matches)); n-- {
		text, ok := b.largest(widest, func(width int) string { return formatMatches(matches[:n], opts, width) })
		if ok {
			return text, nil
		}
	}
	return "", b.exceeded("the best match")
}

func formatMatches(matches []Match, opts MatchOptions, width int) string {
	matches = slices.Clone(matches)
	for i, m := range matches {
		matches[i].Entry = m.shortened(width)
	}
	if opts.Format == JSON {
		return document[Match]{Skills: matches}.String()
	}
	var b strings.Builder
	if opts.Caution != "" && len(matches) > 0 && matches[0].Doubtful {
		b.WriteString(printable.Line(opts.Caution) + "\n")
	}
	var rows [][3]string
	for _, m := range matches {
		rows = append(rows, [3]string{printable.Line(m.Name), fmt.Sprintf("%.2f", m.Score), printable.Line(m.summary())})
		for _, r := range m.Reasons {
			rows = append(rows, [3]string{"", fmt.Sprintf("%.2f", r.Score), printable.Line(describeReason(r))})
		}
	}
	names, scores := 0, 0
	for _, row := range rows {
		names, scores = max(names, textWidth(row[0])), max(scores, len(row[1]))
	}
	for _, row := range rows {
		line := strings.Join(row[:], "\t")
		if opts.Width > 0 {
			line = fmt.Sprintf("%s%*s  ", row[0], names-textWidth(row[0])+2+scores, row[1])
			line = strings.TrimRight(line+shorten(row[2], opts.Width-textWidth(line)-1), " ")
		}
		b.WriteString(line + "\n")
	}
	return b.String()
}

func describeReason(r rank.Reason) string {
	text := `"` + r.Text + `"`
	if r.Kind == rank.Similar {
		text = "a word like " + text
	}
	separator := " in "
	for _, field := range r.Fields {
		text, separator = text+separator+string(field), ", "
	}
	return text
}
