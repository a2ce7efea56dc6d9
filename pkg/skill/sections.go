package skill

import (
	"bytes"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A Section is a heading and all that follows it, up to the next heading of
// the same or a higher rank.
type Section struct {
	Title string // the heading on one line, without its markup
	Level int    // 1 for "#", to 6
	Line  int    // where the heading starts, counted from 1
	Text  string // the heading, its text and its subsections, trimmed at the end
}

// Sections lists the sections of a CommonMark document in order, subsections
// included. A heading inside a code block, a quotation or a list opens none.
// The document must not start with frontmatter.
func Sections(markdown string) []Section {
	// Inline markup can take quadratic time, so it is parsed only in the headings.
	source := blankSlowLines([]byte(markdown))
	document := blockParser().Parse(text.NewReader(source))
	inline := titleParser()

	var sections []Section
	var starts []int
	line, counted := 1, 0
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		heading, ok := node.(*ast.Heading)
		if !ok {
			continue
		}
		start := headingStart(heading, source)
		line += strings.Count(markdown[counted:start], "\n")
		counted = start
		starts = append(starts, start)
		sections = append(sections, Section{Title: headingTitle(inline, heading.Lines().Value(source)), Level: heading.Level, Line: line})
	}

	for i := range sections {
		end := len(markdown)
		for j := i + 1; j < len(sections); j++ {
			if sections[j].Level <= sections[i].Level {
				end = starts[j]
				break
			}
		}
		sections[i].Text = strings.TrimRight(markdown[starts[i]:end], " \t\r\n")
	}
	return sections
}

// headingStart returns the offset of the heading's first line.
func headingStart(heading *ast.Heading, source []byte) int {
	return bytes.LastIndexByte(source[:headingOffset(heading)], '\n') + 1
}

// headingOffset returns an offset within the heading's first line.
func headingOffset(heading *ast.Heading) int {
	if heading.Lines().Len() > 0 {
		return heading.Lines().At(0).Start
	}
	return heading.Pos()
}

var blockParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)
})

var titleParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
	)
})

func headingTitle(inline parser.Parser, heading []byte) string {
	const longest = 1000
	heading = bytes.ToValidUTF8(heading[:min(len(heading), longest)], nil)
	if bytes.ContainsAny(heading, "\\`*_[]<") {
		heading = appendPlainText(nil, inline.Parse(text.NewReader(heading)), heading)
	}
	return strings.Join(strings.Fields(string(heading)), " ")
}

// appendPlainText keeps what looks like an HTML tag, since in a skill's
// heading that is most often a placeholder such as <name>.
func appendPlainText(plain []byte, parent ast.Node, source []byte) []byte {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			value := node.Value(source)
			if !node.IsRaw() {
				value = util.UnescapePunctuations(value)
			}
			plain = append(plain, value...)
			if node.SoftLineBreak() || node.HardLineBreak() {
				plain = append(plain, ' ')
			}
		case *ast.AutoLink:
			plain = append(plain, node.Label(source)...)
		case *ast.RawHTML:
			plain = append(plain, node.Segments.Value(source)...)
		default:
			plain = appendPlainText(plain, node, source)
		}
	}
	return plain
}
