package split

import (
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/internal/text/textpos"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A span is a range of offsets in a text.
type span struct{ start, end int }

func (s span) has(at int) bool        { return s.start <= at && at < s.end }
func (s span) covers(other span) bool { return s.start <= other.start && other.end <= s.end }

// A section is a heading, and the text up to the next heading of the same or a
// higher rank.
type section struct {
	skill.Heading
	span     // from the heading to the end of the last line that would move
	number   int
	parent   *section
	children []*section
	kind     kind
	tokens   int
	obstacle string // why it cannot move, or ""
}

// A body is what follows the frontmatter of a SKILL.md, with its bytes as they are.
type body struct {
	page
	frontmatter string
	eol         string
	sections    []*section
}

func readBody(data string, doc *skill.Document) *body {
	start := 0
	for range doc.BodyLine - 1 {
		start = textpos.NextLine(data, start)
	}
	b := &body{page: readPage(data[start:]), frontmatter: data[:start], eol: "\n"}
	if strings.HasSuffix(b.frontmatter, "\r\n") {
		b.eol = "\r\n"
	}
	var open []*section
	for _, h := range b.Headings {
		if h.Nested {
			continue
		}
		for len(open) > 0 && open[len(open)-1].Level >= h.Level {
			open[len(open)-1].end, open = h.Start, open[:len(open)-1]
		}
		s := &section{Heading: h, span: span{h.Start, len(b.text)}, number: len(b.sections) + 1}
		if len(open) > 0 {
			s.parent = open[len(open)-1]
			s.parent.children = append(s.parent.children, s)
		}
		open, b.sections = append(open, s), append(b.sections, s)
	}
	for _, s := range b.sections {
		s.end = b.trimEnd(s)
	}
	return b
}

// divider matches a line that belongs to the next section: a rule or an anchor.
var divider = lazy.Regexp(`^(-{3,}|\*{3,}|_{3,}|<a (id|name)=[^<>]*>(</a>)?)?\s*$`)

// trimEnd returns the end of s without the blank lines and dividers after its text.
func (b *body) trimEnd(s *section) int {
	end := s.end
	for end > s.End {
		start := strings.LastIndexByte(b.text[:end-1], '\n') + 1
		underlines := slices.ContainsFunc(b.Headings, func(h skill.Heading) bool { return h.End == end })
		if underlines || !divider().MatchString(b.text[start:end]) {
			break
		}
		end = start
	}
	return end
}

// An obstacle is text that keeps a section in SKILL.md.
type obstacle struct {
	span
	reason  string
	isBlock bool // it may move, but only as a whole
}

func (o obstacle) stops(s *section) bool {
	return o.start < s.end && s.start < o.end && (!o.isBlock || !s.covers(o.span))
}

func (b *body) findObstacles(doc *skill.Document) error {
	// Claude Code runs inline shell only in SKILL.md.
	inspection, err := skill.Files{skill.NewFile(skill.FileName, []byte(b.frontmatter+b.text), false)}.Inspect()
	if err != nil {
		return err
	}
	obstacles := slices.Concat(b.opening(), b.substitutions(doc), b.tagBlocks(), b.nestedFences(), b.redefinitions())
	for _, t := range inspection.Triggers {
		if t.Capability == skill.InlineShell && t.Line >= doc.BodyLine {
			obstacles = append(obstacles, pin(textpos.Offset(b.text, t.Line-doc.BodyLine+1, 1), "it has inline shell, which runs only in SKILL.md"))
		}
	}
	for _, s := range b.sections {
		if i := slices.IndexFunc(obstacles, func(o obstacle) bool { return o.stops(s) }); i >= 0 {
			s.obstacle = obstacles[i].reason
		}
	}
	return nil
}

func pin(at int, reason string) obstacle { return obstacle{span: span{at, at + 1}, reason: reason} }

// opening pins the first text of the body, and the first text under its title.
func (b *body) opening() []obstacle {
	firstText := func(from int) obstacle {
		for _, s := range b.sections {
			if s.Start >= from && strings.TrimSpace(b.text[from:s.Start]) == "" {
				from = s.End
			}
		}
		return pin(len(b.text)-len(strings.TrimLeft(b.text[from:], " \t\r\n")), "it has the opening instructions")
	}
	pins := []obstacle{firstText(0)}
	if title := b.title(); title != nil {
		pins = append(pins, firstText(title.End))
	}
	return pins
}

// title returns the section that names the whole skill, if there is one.
func (b *body) title() *section {
	if len(b.sections) == 0 || slices.ContainsFunc(b.sections[1:], func(s *section) bool { return s.Level == 1 }) || b.sections[0].Level != 1 {
		return nil
	}
	return b.sections[0]
}

var (
	variable   = lazy.Regexp(`\$\{?(ARGUMENTS|CLAUDE_(SKILL|SESSION|PLUGIN|PROJECT|EFFORT)\w*|user_config\.\w+)\}?|\{baseDir\}|\{\{args\}\}`)
	positional = lazy.Regexp(`(\$\d)(?:[.,]?\s|[.,]?$|[^\w.,/+–-])`)
	namedValue = lazy.Regexp(`\$\w+`)
)

// substitutions pins what an agent replaces as it loads SKILL.md. In code, $1 is
// more likely the shell's, unless the skill says that it takes arguments.
func (b *body) substitutions(doc *skill.Document) []obstacle {
	var pins []obstacle
	add := func(start, end int) {
		pins = append(pins, pin(start, "it has "+b.text[start:end]+", which agents fill in only in SKILL.md"))
	}
	for _, m := range variable().FindAllStringIndex(b.text, -1) {
		add(m[0], m[1])
	}
	names, searched := doc.YAML.Lookup("arguments"), b.Prose
	if names != nil || doc.YAML.Lookup("argument-hint") != nil || strings.Contains(b.text, "$ARGUMENTS") {
		searched = b.text
	}
	for _, m := range positional().FindAllStringSubmatchIndex(searched, -1) {
		add(m[2], m[3])
	}
	if names != nil {
		declared := strings.Fields(names.Value)
		for _, item := range names.Content {
			declared = append(declared, item.Value)
		}
		for _, m := range namedValue().FindAllStringIndex(b.text, -1) {
			if slices.Contains(declared, b.text[m[0]+1:m[1]]) {
				add(m[0], m[1])
			}
		}
	}
	return pins
}

var tag = lazy.Regexp(`<(/?)([A-Za-z][\w:.-]*)(?:\s[^<>]*)?>`)

// tagBlocks finds pairs of HTML or XML tags. Markdown ends such a block at the
// first blank line, but a reader goes on to the closing tag.
func (b *body) tagBlocks() []obstacle {
	var blocks []obstacle
	open := map[string][]int{}
	for _, m := range tag().FindAllStringSubmatchIndex(b.Prose, -1) {
		name := b.Prose[m[4]:m[5]]
		switch starts := open[name]; {
		case m[2] == m[3]:
			open[name] = append(starts, m[0])
		case len(starts) > 0:
			open[name] = starts[:len(starts)-1]
			blocks = append(blocks, obstacle{span{starts[len(starts)-1], m[1]}, "moving it would cut through a <" + name + "> block", true})
		}
	}
	return blocks
}

var fence = lazy.Regexp("(?m)^[ \\t]*(?:[-*+] +|\\d+[.)] +)?(`{3,}|~{3,})([^`\\n]*)$")

// nestedFences finds code blocks as their author meant them. Authors often put
// one block inside another with fences of the same length, and Markdown then
// takes lines of the example for headings.
func (b *body) nestedFences() []obstacle {
	var blocks []obstacle
	var outer string
	depth, start := 0, 0
	for _, m := range fence().FindAllStringSubmatchIndex(b.text, -1) {
		switch marks := b.text[m[2]:m[3]]; {
		case depth == 0:
			outer, start, depth = marks, m[0], 1
		case !strings.HasPrefix(marks, outer):
		case strings.TrimSpace(b.text[m[4]:m[5]]) != "":
			depth++
		default:
			if depth--; depth == 0 {
				blocks = append(blocks, obstacle{span{start, m[3]}, "moving it would cut through a code block", true})
			}
		}
	}
	if depth > 0 {
		blocks = append(blocks, pin(start, "it has a code block that is not closed"))
	}
	return blocks
}

// redefinitions pins the definitions of a label that has several. The first one
// counts, so they must stay in one file.
func (b *body) redefinitions() []obstacle {
	var pins []obstacle
	for _, d := range b.definitions {
		if first := b.defined[d.label]; first != d && b.text[first.start:first.end] != b.text[d.start:d.end] {
			reason := "it defines [" + d.label + "], which has two definitions"
			pins = append(pins, pin(first.start, reason), pin(d.start, reason))
		}
	}
	return pins
}
