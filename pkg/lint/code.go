package lint

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/internal/text/textpos"
	"github.com/skillpm/skillpm/pkg/skill"
)

// checkCode checks the code fences and the code spans of a body. It goes line by
// line, because parsing Markdown would cost more than all the other rules.
func (c *checker) checkCode(body string, line int) {
	if c.cfg.IsOff(FenceUnclosed) && c.cfg.IsOff(FileMissing) {
		return
	}
	var open string // the fence that is open
	var opened position
	reported := map[string]bool{}
	for text := range strings.Lines(body) {
		switch fence, info, indent := cutFence(text, open == ""); {
		case open == "" && fence != "":
			open, opened = fence, position{skill.FileName, line, indent + 1}
		case open == "":
			c.checkSpans(text, line, reported)
		case strings.HasPrefix(fence, open) && info == "" && indent < opened.column+3:
			open = ""
		}
		line++
	}
	if open != "" && swallowsHeading(body) {
		c.add(FenceUnclosed, opened, "this code fence is never closed, so the rest of the file is read as code: close it or, if a block above holds a fence of its own, give that block a longer one")
	}
}

// cutFence splits a line that is a code fence. For any other, fence is "".
// Only an opening fence may follow a list marker.
func cutFence(line string, mayOpen bool) (fence, info string, indent int) {
	if !strings.Contains(line, "```") && !strings.Contains(line, "~~~") {
		return "", "", 0
	}
	text := strings.TrimLeft(line, " \t")
	if rest := strings.TrimLeft(text, "0123456789.)-*+"); mayOpen && strings.HasPrefix(rest, " ") {
		text = strings.TrimLeft(rest, " ")
	}
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return "", "", 0
	}
	info = strings.TrimLeft(text, text[:1])
	if text[0] == '`' && strings.Contains(info, "`") {
		return "", "", 0
	}
	return text[:len(text)-len(info)], strings.TrimSpace(info), len(line) - len(text)
}

// swallowsHeading reports whether a Markdown parser would miss a heading added
// after the body. Unlike cutFence, the parser knows lists and quotations.
func swallowsHeading(body string) bool {
	sections := skill.Sections(body + "\n\n# End")
	return len(sections) == 0 || sections[len(sections)-1].Line != strings.Count(body, "\n")+3
}

var (
	bundledPath = lazy.Regexp(`^(?:\./|\$\{CLAUDE_SKILL_DIR\}/|\{baseDir\}/)?((?:references?|scripts|assets|templates)/[\pL\pN_./-]*[\pL\pN_]\.[a-z][a-z0-9]{0,4})(?:#.*|:\d[\d-]*)?$`)

	// A line with one of these gives an example, or names a file that is yet to be
	// made or that belongs to something else.
	aboutOtherFile = lazy.Regexp(`(?i)\b(?:e\.g|for example|such as|examples?\W*:|(?:creat|generat|sav|writ)(?:e|es|ing)\b[^.|\x60]*\x60|if (?:it |they )?(?:exists?|present)|skill)|例如|比如|创建|生成|保存`)
	// These words are no such sign: "this skill", and "Before writing, read".
	aboutOwnFile = lazy.Regexp(`(?i)\bthis skill|\b(?:creat|generat|sav|writ)(?:e|es|ing)\b[^.\x60]*\b(?:read|see|follow|consult)\b`)
)

// One of these is in every match of aboutOtherFile and of aboutOwnFile.
var otherFileWords = strings.Split("e.g,example,such as,creat,generat,sav,writ,exist,present,skill,例如,比如,创建,生成,保存", ",")

func isAboutOtherFile(line string) bool {
	folded := strings.ToLower(strings.ToUpper(line))
	return slices.ContainsFunc(otherFileWords, func(word string) bool { return strings.Contains(folded, word) }) &&
		aboutOtherFile().MatchString(aboutOwnFile().ReplaceAllString(line, ""))
}

// checkSpans reports the missing files that the code spans of a line name. A
// path such as scripts/build.sh may be in the user's project, so outside
// references/ it counts only if the skill has that folder.
func (c *checker) checkSpans(text string, line int, reported map[string]bool) {
	if !strings.Contains(text, "`") || !strings.Contains(text, "/") {
		return
	}
	isExample, offset := sync.OnceValue(func() bool { return isAboutOtherFile(text) }), 0
	for i, span := range strings.Split(text, "`") {
		start := offset
		offset += len(span) + 1
		if i%2 == 0 || !strings.Contains(span, "s/") && !strings.Contains(span, "reference/") {
			continue
		}
		for word := range strings.FieldsSeq(span) {
			m := bundledPath().FindStringSubmatch(strings.Trim(word, `"'`))
			if m == nil || reported[m[1]] || isPlaceholder(m[1]) || c.counts[FileMissing] > maxPerRule {
				continue
			}
			folder, _, _ := strings.Cut(m[1], "/")
			if has := c.pathSet().exact; has[path.Clean(m[1])] || folder != "references" && !has[folder] || isExample() || strings.Contains(text, "]("+m[1]) {
				continue
			}
			reported[m[1]] = true
			at := position{skill.FileName, line, 1 + utf8.RuneCountInString(text[:start+strings.Index(span, word)])}
			c.add(FileMissing, at, "there is no %s in the skill: correct the path, or add the file", quote(m[1]))
		}
	}
}

// checkArguments finds $0 to $9 in a skill that shows no sign of taking
// arguments. A higher number is left alone unless as many words are passed.
func (c *checker) checkArguments() {
	body := c.doc.Body
	if c.doc.YAML.Lookup("argument-hint") != nil || c.doc.YAML.Lookup("arguments") != nil || strings.Contains(strings.ReplaceAll(body, `\$`, ""), "$ARGUMENTS") {
		return
	}
	var first position
	var token string
	var lines []string
	cursor := textpos.NewCursor(body, c.doc.BodyLine)
	for at := 0; len(lines) <= 10; at++ {
		i := strings.IndexByte(body[at:], '$')
		if i < 0 {
			break
		}
		at += i
		isEscaped := strings.HasSuffix(body[:at], `\`) && !strings.HasSuffix(body[:at], `\\`)
		if isEscaped || !argument().MatchString(body[at:min(at+3, len(body))]) {
			continue
		}
		line, column := cursor.At(at)
		if token == "" {
			first, token = position{skill.FileName, line, column}, body[at:at+2]
		}
		lines = slices.Compact(append(lines, strconv.Itoa(line)))
	}
	if token == "" {
		return
	}
	more := ""
	if len(lines) > 10 {
		lines[10] = "…"
	}
	if len(lines) > 1 {
		more = " (likewise on line " + strings.Join(lines[1:], ", ") + ")"
	}
	c.add(ArgumentText, first, `Claude Code replaces %s with an argument when the skill is given some%s: write \%[1]s, or add argument-hint if that is meant`, token, more)
}

var argument = lazy.Regexp(`^\$\d(?:\W|$)`)
