package lint

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/skillpm/skillpm/internal/text/textpos"
	"github.com/skillpm/skillpm/internal/text/yamlnode"
	"github.com/skillpm/skillpm/pkg/skill"
)

func positionOf(n *yaml.Node) position { return position{skill.FileName, n.Line, n.Column} }

// checkSyntax parses SKILL.md, and reports whatever a strict reader would refuse.
func (c *checker) checkSyntax(data []byte) {
	written := string(data)
	c.text, c.data = strings.ReplaceAll(written, "\r\n", "\n"), data
	if len(c.text) < len(data) {
		c.data = []byte(c.text)
	}
	top := startOf(skill.FileName)
	valid := utf8.ValidString(c.text)
	if !valid {
		at := firstInvalidByte(c.text)
		line, column := textpos.NewCursor(c.text, 1).At(at)
		c.add(InvalidUTF8, position{skill.FileName, line, column}, "the byte 0x%02X is not UTF-8: save the file as UTF-8", c.text[at])
	}

	doc, err := skill.ParseString(written)
	syntax, isSyntax := errors.AsType[*skill.SyntaxError](err)
	switch {
	case err == nil:
		c.doc = doc
		c.checkForgiven()
		c.checkMappings(doc.YAML.Root)
	case !valid && c.cfg.severity(InvalidUTF8) == Error: // the likely cause, and already reported
	case errors.Is(err, skill.ErrNoFrontmatter) && strings.HasPrefix(strings.TrimLeftFunc(c.text, isInvisible), "---\n"):
		r, _ := utf8.DecodeRuneInString(strings.TrimLeft(strings.TrimPrefix(c.text, "\uFEFF"), " \t\n"))
		c.add(FrontmatterMissing, top, "the invisible character %U stands before the first ---, so there is no frontmatter: delete it", r)
	case errors.Is(err, skill.ErrNoFrontmatter):
		c.add(FrontmatterMissing, top, "there is no frontmatter: start the file with a line ---, a name, a description and another line ---")
	case errors.Is(err, skill.ErrUnclosed):
		c.add(FrontmatterUnclosed, top, "the frontmatter never ends: add a line ---, not indented, after its last key")
	case isSyntax:
		c.add(InvalidYAML, position{skill.FileName, syntax.Line, 1}, "the frontmatter is not valid YAML (%s): correct it at or just before this line", syntax.Reason)
	default:
		c.add(SizeLimit, top, "%v: make it smaller", err)
	}
}

func isInvisible(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

func firstInvalidByte(text string) int {
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD") {
			return i
		}
	}
	return 0
}

func (c *checker) checkForgiven() {
	top := startOf(skill.FileName)
	if c.doc.ByteOrderMark {
		c.add(ByteOrderMark, top, "Codex drops a skill that starts with a byte order mark: save the file as UTF-8 without one").Fixable = true
	}
	if c.doc.LeadingSpace {
		c.add(LeadingBlankLine, top, "most agents drop a skill that does not start with ---: remove the white space before it").Fixable = true
	}
	for _, r := range c.doc.Recovered {
		cause := "is not valid YAML as written"
		if strings.Contains(r.Text, ": ") && !strings.ContainsAny(r.Text[:1], `"'[{`) {
			cause = `holds an unquoted ": "`
		}
		c.add(UnquotedValue, position{skill.FileName, r.Line, r.Column},
			"the value of %s %s, so Copilot drops the skill: put it in double quotes", r.Key, cause).Fixable = isPlainText(r)
	}
	if hint := c.doc.YAML.Lookup("argument-hint"); hint != nil && isCollection(hint) {
		_, fixable := bracketedHint(c.doc, c.text)
		c.add(UnquotedValue, positionOf(hint), "argument-hint is not read as text, so Copilot drops the skill: put it in double quotes").Fixable = fixable
	}
}

func isCollection(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode || n.Kind == yaml.SequenceNode
}

// checkMappings looks for repeated keys at any depth.
func (c *checker) checkMappings(n *yaml.Node) {
	if n.Kind == yaml.MappingNode {
		firstLine := map[string]int{}
		for i := 0; i < len(n.Content); i += 2 {
			key := n.Content[i]
			if line, seen := firstLine[key.Value]; seen && key.Kind == yaml.ScalarNode {
				c.add(DuplicateKey, positionOf(key), "%s is already set on line %d: keep one of the two", quote(key.Value), line)
			} else {
				firstLine[key.Value] = key.Line
			}
		}
	}
	for _, child := range n.Content {
		c.checkMappings(child)
	}
}

// checkLostText reports a # that YAML reads as a comment after an unquoted
// value, or in place of one. The author probably meant it as text.
func (c *checker) checkLostText(f yamlnode.Field, isProse bool) {
	if f.Value.Anchor != "" && isProse && !strings.Contains(c.text, "*"+f.Value.Anchor) {
		c.add(LostText, positionOf(f.Value), "%s is read as an anchor and is lost from %s: put the value in double quotes", quote("&"+f.Value.Anchor), f.Key.Value)
	}
	isEmpty := f.Value.Value == ""
	if f.Value.Kind != yaml.ScalarNode || f.Value.Style != 0 || !isProse && !isEmpty {
		return
	}
	at := textpos.Offset(c.text, f.Value.Line, f.Value.Column)
	for word := range strings.FieldsSeq(f.Value.Value) {
		i := strings.Index(c.text[at:], word)
		if i < 0 {
			return
		}
		at += i + len(word)
	}
	rest, _, _ := strings.Cut(c.text[at:], "\n")
	lost := strings.TrimLeft(rest, " \t")
	if !strings.HasPrefix(lost, "#") || !isProse && strings.HasPrefix(lost, "# ") {
		return
	}
	line, column := textpos.NewCursor(c.text, 1).At(at + len(rest) - len(lost))
	c.add(LostText, position{skill.FileName, line, column},
		"%s is read as a comment and is lost from %s: put the value in double quotes", quote(lost), f.Key.Value)
}
