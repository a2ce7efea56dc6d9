package skill

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A Link is a Markdown link or image that points at a file.
type Link struct {
	Target string // the path as written, unescaped, without query or anchor
	Offset int    // where the link starts in the Markdown
}

// Links lists the links of markdown that are relative paths. What only looks
// like a link, inside code, is left out.
func Links(markdown []byte) []Link {
	links, _ := parseWith(linkParser(), markdown)
	return links
}

// A snippet is a code span, or one line of a code block that may hold commands.
type snippet struct {
	text   string
	offset int
	isSpan bool
}

var commandLanguages = []string{"", "sh", "bash", "zsh", "shell", "console", "powershell", "pwsh", "bat", "cmd", "!"}

func parseMarkdown(markdown []byte) (links []Link, code []snippet) {
	return parseWith(linkAndCodeParser(), markdown)
}

func parseWith(p parser.Parser, markdown []byte) (links []Link, code []snippet) {
	add := func(n ast.Node, destination []byte) {
		if target, ok := LinkTarget(string(destination)); ok {
			links = append(links, Link{target, max(0, n.Pos())})
		}
	}
	markdown = blankSlowLines(markdown)
	addLines := func(block ast.Node) {
		for _, line := range block.Lines().Sliced(0, block.Lines().Len()) {
			code = append(code, snippet{string(markdown[line.Start:line.Stop]), line.Start, false})
		}
	}
	_ = ast.Walk(p.Parse(text.NewReader(markdown)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Link:
			add(n, n.Destination)
		case *ast.Image:
			add(n, n.Destination)
		case *ast.Text:
			if n.Parent().Kind() == ast.KindCodeSpan {
				code = append(code, snippet{string(n.Value(markdown)), n.Segment.Start, true})
			}
		case *ast.CodeBlock:
			addLines(n)
		case *ast.FencedCodeBlock:
			if slices.Contains(commandLanguages, strings.ToLower(string(n.Language(markdown)))) {
				addLines(n)
			}
		}
		return ast.WalkContinue, nil
	})
	return links, code
}

func parseLinksAndCode(markdown []byte) ast.Node {
	return linkAndCodeParser().Parse(text.NewReader(markdown))
}

var (
	linkAndCodeParser = sync.OnceValue(func() parser.Parser { return newLinkParser() })
	linkParser        = sync.OnceValue(func() parser.Parser { return newLinkParser(util.Prioritized(skipLinkless{}, 1000)) })
)

// skipLinkless cuts a paragraph that has no bracket down to one byte, so that its
// text is not parsed. An empty one would change what an underline below it means.
type skipLinkless struct{}

func (skipLinkless) Transform(node *ast.Paragraph, reader text.Reader, _ parser.Context) {
	lines := node.Lines()
	if lines.Len() == 0 {
		return
	}
	first := lines.At(0)
	if bytes.IndexByte(reader.Source()[first.Start:lines.At(lines.Len()-1).Stop], '[') < 0 {
		first = first.TrimLeftSpace(reader.Source())
		lines.Clear()
		lines.Append(first.WithStop(min(first.Start+1, first.Stop)))
	}
}

func newLinkParser(more ...util.PrioritizedValue) parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithParagraphTransformers(append(parser.DefaultParagraphTransformers(), more...)...),
		// Emphasis has no bearing on links, and parsing it takes quadratic time.
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200)),
	)
}

// blankSlowLines replaces with filler each line that would take a Markdown
// parser quadratic time: a line with hundreds of nested lists or quotations, or
// with brackets after a paragraph's 500th. Offsets do not change.
func blankSlowLines(markdown []byte) []byte {
	const mostMarkers, mostBrackets = 200, 500
	tamed := make([]byte, 0, len(markdown))
	inParagraph := 0
	for line := range bytes.Lines(markdown) {
		if inParagraph > 0 && len(bytes.Trim(line, " \t\r\n")) == 0 {
			inParagraph = 0
		}
		brackets := bytes.Count(line, []byte("["))
		inParagraph += brackets
		isDeep := len(line) > mostMarkers && len(bytes.TrimLeft(line[:mostMarkers+1], " \t>-+*.)0123456789")) == 0
		if isDeep || brackets > 0 && inParagraph > mostBrackets {
			line = append(bytes.Repeat([]byte("x"), len(line)-1), line[len(line)-1])
		}
		tamed = append(tamed, line...)
	}
	return tamed
}

// LinkTarget returns the relative path that a link's destination names. It
// reports false for a URL, an absolute path or a bare anchor.
func LinkTarget(destination string) (string, bool) {
	if i := strings.IndexAny(destination, "#?"); i >= 0 {
		destination = destination[:i]
	}
	if first, _, _ := strings.Cut(destination, "/"); first == "" || strings.Contains(first, ":") {
		return "", false
	}
	destination = string(util.UnescapePunctuations([]byte(destination)))
	if unescaped, err := url.PathUnescape(destination); err == nil {
		return unescaped, true
	}
	return destination, true
}
