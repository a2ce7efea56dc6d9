package skill

import (
	"bytes"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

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
	links, _ := references(markdown)
	return links
}

func references(markdown []byte) (links []Link, codeSpans []string) {
	add := func(n ast.Node, destination []byte) {
		if target, ok := LinkTarget(string(destination)); ok {
			links = append(links, Link{target, max(0, n.Pos())})
		}
	}
	markdown = tame(markdown)
	root := parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		// Emphasis has no bearing on links, and parsing it takes quadratic time.
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200)),
	).Parse(text.NewReader(markdown))
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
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
				codeSpans = append(codeSpans, string(n.Value(markdown)))
			}
		}
		return ast.WalkContinue, nil
	})
	return links, codeSpans
}

// tame returns markdown with filler in place of each line that would take a
// Markdown parser quadratic time: one with hundreds of nested lists or
// quotations, or with brackets past a paragraph's 500th. No offset moves.
func tame(markdown []byte) []byte {
	const mostMarkers, mostBrackets = 200, 500
	tamed := make([]byte, 0, len(markdown))
	inParagraph := 0
	for line := range bytes.Lines(markdown) {
		if len(bytes.Trim(line, " \t\r\n")) == 0 {
			inParagraph = 0
		}
		brackets := bytes.Count(line, []byte("["))
		inParagraph += brackets
		markers := len(line) - len(bytes.TrimLeft(line, " \t>-+*.)0123456789"))
		if markers > mostMarkers || brackets > 0 && inParagraph > mostBrackets {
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

var upwardPath = regexp.MustCompile(`(?:^|[\s"'=(])((?:\./)?\.\./[^\s"')]+)`)

// LinkedSiblings lists, sorted, the folders beside the skill's own that its
// Markdown points into, as "../other/…" in a link or a code span.
func (fs Files) LinkedSiblings() ([]string, error) {
	var siblings []string
	for _, f := range fs {
		if !f.IsMarkdown() || f.Size > MaxDocumentSize {
			continue
		}
		data, err := f.Bytes()
		if err != nil {
			return nil, err
		}
		if !bytes.Contains(data, []byte("../")) {
			continue
		}
		links, spans := references(data)
		for _, span := range spans {
			for _, m := range upwardPath.FindAllStringSubmatch(span, -1) {
				links = append(links, Link{Target: m[1]})
			}
		}
		for _, link := range links {
			if name, ok := siblingOf(path.Dir(f.Path), link.Target); ok {
				siblings = append(siblings, name)
			}
		}
	}
	slices.Sort(siblings)
	return slices.Compact(siblings), nil
}

func siblingOf(dir, target string) (string, bool) {
	outside, leaves := strings.CutPrefix(path.Join(dir, target), "../")
	name, _, isFolder := strings.Cut(outside, "/")
	isFolder = isFolder || strings.HasSuffix(target, "/") || path.Ext(name) == ""
	return name, leaves && isFolder && CheckFolderName(name) == nil
}
