package skill

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/adrg/frontmatter"
	"go.yaml.in/yaml/v3"

	"github.com/skillpm/skillpm/internal/text/lazy"
)

const (
	byteOrderMark = "\uFEFF"
	fence         = "---"
)

// Reasons that Parse fails, besides a *SyntaxError and a *LimitError.
var (
	ErrNoFrontmatter = errors.New("SKILL.md has no frontmatter: it must start with a line ---")
	ErrUnclosed      = errors.New("the frontmatter of SKILL.md is not closed by a line ---")
)

// A SyntaxError reports frontmatter that cannot be read as a YAML mapping.
type SyntaxError struct {
	Line   int // in the file
	Reason string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("the frontmatter of SKILL.md is not valid YAML: line %d: %s", e.Line, e.Reason)
}

// Parse reads a SKILL.md as leniently as the package comment describes. A
// missing name or description is not an error.
func Parse(data []byte) (*Document, error) { return ParseString(string(data)) }

// ParseString is [Parse] for text that is already a string, which it does not copy.
func ParseString(data string) (*Document, error) {
	if err := CheckDocumentSize(FileName, int64(len(data))); err != nil {
		return nil, err
	}
	text, marked := strings.CutPrefix(strings.ReplaceAll(data, "\r\n", "\n"), byteOrderMark)
	fenced := strings.TrimLeft(text, " \t\n")
	d := &Document{ByteOrderMark: marked, LeadingSpace: len(fenced) < len(text)}
	d.FenceLine = 1 + strings.Count(text[:len(text)-len(fenced)], "\n")
	block, rest, err := split(fenced)
	if err != nil {
		return nil, whyNoFrontmatter(fenced, d.FenceLine)
	}
	d.block = block
	if err := d.decode(); err != nil {
		return nil, err
	}
	body := strings.TrimLeftFunc(rest, unicode.IsSpace)
	d.BodyLine = 1 + strings.Count(text[:len(text)-len(body)], "\n")
	d.Body = strings.TrimSpace(body)
	d.readFields()
	return d, nil
}

// split has the frontmatter package find the fences, and returns the text
// between them and the text after them.
func split(text string) (block, body string, err error) {
	// The package copies all that it is given, and the block cannot end later than this.
	const closing = "\n" + fence + "\n"
	head := text
	if i := strings.Index(text, closing); i >= 0 {
		head = text[:i+len(closing)]
	}
	opening, afterOpening, _ := strings.Cut(head, "\n")
	if strings.TrimSpace(opening) == "" {
		// The package would skip a line of unusual white space. Agents do not.
		return "", "", frontmatter.ErrNotFound
	}
	format := frontmatter.NewFormat(fence, fence, func(found []byte, _ any) error {
		block = afterOpening[:len(found)]
		return nil
	})
	rest, err := frontmatter.MustParse(strings.NewReader(head), nil, format)
	if err == nil && !strings.HasPrefix(afterOpening[len(block):], fence) {
		// The package took an indented "---" for the closing fence, but that line is part of a value.
		rest, err = frontmatter.MustParse(strings.NewReader(opening+"\n"+maskIndentedFences(afterOpening)), nil, format)
	}
	return block, text[len(head)-len(rest):], err
}

// maskIndentedFences overwrites each indented "---" with filler of the same length.
func maskIndentedFences(text string) string {
	var masked strings.Builder
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == fence && !strings.HasPrefix(line, fence) {
			line = strings.Replace(line, fence, "...", 1)
		}
		masked.WriteString(line)
	}
	return masked.String()
}

// whyNoFrontmatter tells apart the three faults that the frontmatter package
// reports as "not found". The text starts on the given line of the file.
func whyNoFrontmatter(text string, line int) error {
	switch opening, _, _ := strings.Cut(text, "\n"); {
	case strings.TrimSpace(opening) == fence:
		return ErrUnclosed
	case strings.HasPrefix(opening, fence+"\r"):
		return &SyntaxError{line, "its lines end in CR alone, not LF or CRLF"}
	}
	return ErrNoFrontmatter
}

// decode sets YAML from the block, recovering what it can.
func (d *Document) decode() error {
	if len(d.block) > MaxFrontmatterSize {
		return &LimitError{"the frontmatter of " + FileName, "64 KiB"}
	}
	root, err := decodeYAML(d.block)
	if err != nil {
		var repaired string
		if repaired, d.Recovered = quoteBrokenValues(d.block, d.FenceLine); len(d.Recovered) > 0 {
			root, err = decodeYAML(repaired)
		}
	}
	if err != nil {
		return d.syntaxError(err)
	}
	if root.Kind != yaml.MappingNode {
		return cmp.Or(d.invisibleCause(), &SyntaxError{d.FenceLine + root.Line, "it is not a list of `key: value` lines"})
	}
	if budget := MaxDocumentSize; !fitsExpanded(root, &budget, 0) {
		return &LimitError{"the frontmatter of " + FileName + ", with its aliases expanded,", "1 MiB and 100 levels"}
	}
	shiftLines(root, d.FenceLine)
	d.YAML.Root = root
	return nil
}

func decodeYAML(text string) (*yaml.Node, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		return nil, err
	}
	if len(doc.Content) == 0 {
		return &yaml.Node{Kind: yaml.MappingNode, Line: 1, Column: 1}, nil
	}
	return doc.Content[0], nil
}

var yamlErrorPrefix = lazy.Regexp(`^yaml: (?:line (\d+): )?`)

func (d *Document) syntaxError(err error) error {
	line, reason := 1, err.Error()
	if m := yamlErrorPrefix().FindStringSubmatch(reason); m != nil {
		n, _ := strconv.Atoi(m[1]) // the library leaves out line 1
		line, reason = max(n, 1), reason[len(m[0]):]
	}
	return cmp.Or(d.invisibleCause(), &SyntaxError{d.FenceLine + line, reason})
}

// invisibleCause names a character that breaks YAML and that an editor does not
// show. The library says neither what it is nor where.
func (d *Document) invisibleCause() *SyntaxError {
	line := d.FenceLine
	for text := range strings.Lines(d.block) {
		line++
		for _, r := range text {
			if unicode.IsControl(r) && !unicode.IsSpace(r) {
				return &SyntaxError{line, fmt.Sprintf("it holds the control character %U", r)}
			}
		}
		if key, value, _ := strings.Cut(text, ":"); strings.HasPrefix(value, "\u00A0") || strings.HasPrefix(key, "\u00A0") {
			return &SyntaxError{line, "it has a no-break space where YAML needs a plain one"}
		}
	}
	return nil
}

// fitsExpanded reports whether n stays within budget when every alias is
// expanded. If it does, later code can follow aliases safely.
func fitsExpanded(n *yaml.Node, budget *int, depth int) bool {
	if *budget -= 4 + len(n.Value); *budget < 0 || depth > 100 {
		return false
	}
	if n.Alias != nil {
		return fitsExpanded(n.Alias, budget, depth+1)
	}
	for _, child := range n.Content {
		if !fitsExpanded(child, budget, depth+1) {
			return false
		}
	}
	return true
}

func shiftLines(n *yaml.Node, by int) {
	n.Line += by
	for _, child := range n.Content {
		shiftLines(child, by)
	}
}
