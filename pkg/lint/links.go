package lint

import (
	"path"
	"strings"

	"github.com/skillpm/skillpm/internal/text/textpos"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A pathSet holds a skill's files and folders.
type pathSet struct {
	exact  map[string]bool
	folded map[string]string
}

func (c *checker) pathSet() *pathSet {
	if c.paths != nil {
		return c.paths
	}
	s := &pathSet{exact: map[string]bool{".": true}, folded: map[string]string{}}
	for _, f := range c.files {
		for p := f.Path; !s.exact[p] && p != "/"; p = path.Dir(p) {
			s.exact[p], s.folded[skill.Fold(p)] = true, p
		}
	}
	c.paths = s
	return s
}

func (c *checker) checksLinks() bool {
	return !c.cfg.IsOff(LinkBroken) || !c.cfg.IsOff(LinkCase) || !c.cfg.IsOff(LinkOutside)
}

func (c *checker) checkLinks(file, markdown string, firstLine int) {
	if !c.checksLinks() || !c.mayHaveBadLink(file, markdown) {
		return
	}
	cursor := textpos.NewCursor(markdown, firstLine)
	for _, link := range skill.Links([]byte(markdown)) {
		rule, actual := c.ruleBrokenBy(file, link.Target)
		line, column := cursor.At(link.Offset)
		switch at := (position{file, line, column}); rule {
		case LinkBroken:
			c.add(rule, at, "there is no %s in the skill: correct the link, or add the file", quote(link.Target))
		case LinkCase:
			c.add(rule, at, "%s is not found where letter case matters: the path is %s", quote(link.Target), quote(actual))
		case LinkOutside:
			c.add(rule, at, "%s is outside the skill, so it is not installed with it: move it in, link to a URL, or name its skill in metadata.%s", quote(link.Target), requiresKey)
		}
	}
}

// mayHaveBadLink is a quick check of everything that looks like a link. Parsing
// Markdown costs more than all the other rules, so it is done only if this
// finds a problem.
func (c *checker) mayHaveBadLink(file, markdown string) bool {
	for at := 0; ; {
		i := strings.IndexByte(markdown[at:], ']')
		if i < 0 {
			return false
		}
		at += i + 1
		rest := markdown[at:]
		if !strings.HasPrefix(rest, "(") && !strings.HasPrefix(rest, ":") {
			continue
		}
		destination := strings.TrimLeft(rest[1:], " \t\r\n")
		destination = destination[:min(len(destination), 1024)]
		if end := strings.IndexAny(destination, " \t\r\n)"); end >= 0 {
			destination = destination[:end]
		}
		if target, ok := skill.LinkTarget(destination); ok {
			if rule, _ := c.ruleBrokenBy(file, target); rule != "" || strings.ContainsAny(destination, "<(") {
				return true
			}
		}
	}
}

// ruleBrokenBy returns the rule that a link in file breaks, or "". For LinkCase
// it also returns the path that was meant.
func (c *checker) ruleBrokenBy(file, target string) (Rule, string) {
	paths := c.pathSet()
	// In the specification a path is relative to the skill's folder. In Markdown it
	// is relative to the file.
	fromFile, fromTop := path.Join(path.Dir(file), target), path.Clean(target)
	if back, ok := strings.CutPrefix(fromFile, "../"+c.folder+"/"); ok {
		fromFile = back
	}
	if paths.exact[fromFile] || paths.exact[fromTop] {
		return "", ""
	}
	for _, p := range []string{fromFile, fromTop} {
		if actual, ok := paths.folded[skill.Fold(p)]; ok {
			return LinkCase, actual
		}
	}
	switch outside, leaves := strings.CutPrefix(fromFile+"/", "../"); {
	case isPlaceholder(target), leaves && c.requires(outside):
		return "", ""
	case leaves:
		return LinkOutside, ""
	}
	return LinkBroken, ""
}

// isPlaceholder recognizes the targets of examples, such as "url" or "{{link}}".
func isPlaceholder(target string) bool {
	return !strings.ContainsAny(target, "./") || strings.ContainsAny(target, "{}<>[]$*…") ||
		strings.Contains(target, "...") || strings.Contains(target, "path/to/")
}

// requires reports whether a path beside the skill is in one that it depends on.
func (c *checker) requires(outside string) bool {
	if c.doc == nil {
		return false
	}
	sibling, _, _ := strings.Cut(outside, "/")
	for _, item := range c.doc.Requires {
		for word := range strings.FieldsFuncSeq(item, func(r rune) bool { return r == '/' || r == '@' || r == '#' }) {
			if word == sibling {
				return true
			}
		}
	}
	return false
}
