package skill

import (
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/skillpm/skillpm/internal/text/textpos"
)

// Markup says where the headings and the code of a Markdown document are, for
// a program that edits it.
type Markup struct {
	Headings []Heading
	// Prose is the document with the content of each code block and code span
	// overwritten by spaces. Offsets and line ends do not change.
	Prose string
}

// A Heading is one heading of a document.
type Heading struct {
	Title      string // on one line, without its markup
	Level      int
	Start, End int  // the offsets of its whole lines, with any underline
	Nested     bool // it is in a quotation or a list, and so opens no [Section]
}

// ReadMarkup parses a CommonMark document, which must not start with frontmatter.
func ReadMarkup(markdown string) Markup {
	var headings []Heading
	source, prose, inline := blankSlowLines([]byte(markdown)), []byte(markdown), titleParser()
	blank := func(start, stop int) {
		for i := start; i < stop; i++ {
			if prose[i] != '\n' && prose[i] != '\r' {
				prose[i] = ' '
			}
		}
	}
	_ = ast.Walk(parseLinksAndCode(source), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Heading:
			h := Heading{Title: headingTitle(inline, n.Lines().Value(source)), Level: n.Level, Start: headingStart(n, source), Nested: n.Parent().Kind() != ast.KindDocument}
			h.End = textpos.NextLine(markdown, h.Start)
			if n.Lines().Len() > 0 && !strings.Contains(markdown[h.Start:headingOffset(n)], "#") {
				underline := textpos.NextLine(markdown, n.Lines().At(n.Lines().Len()-1).Start)
				h.End = textpos.NextLine(markdown, underline)
			}
			headings = append(headings, h)
		case *ast.Text:
			if n.Parent().Kind() == ast.KindCodeSpan {
				blank(n.Segment.Start, n.Segment.Stop)
			}
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			for _, line := range n.Lines().Sliced(0, n.Lines().Len()) {
				blank(line.Start, line.Stop)
			}
		}
		return ast.WalkContinue, nil
	})
	return Markup{headings, string(prose)}
}
