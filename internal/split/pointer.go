package split

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A language holds the sentences of a pointer. They take the link, then the title.
type language struct {
	byKind            [rule + 1]string
	covers, separator string // for the titles of subsections
	more              string
}

var (
	english = language{
		[...]string{
			reference: "Read %[1]s when you need to look up “%[2]s”.",
			topic:     "Read %[1]s when a step of the task involves “%[2]s”.",
			rule:      "Read %[1]s before you go on, and follow it.",
		},
		" It covers: %s.", "; ", "; and more",
	}
	chinese = language{
		[...]string{
			reference: "需要查阅“%[2]s”时，请阅读 %[1]s。",
			topic:     "任务涉及“%[2]s”时，请阅读 %[1]s。",
			rule:      "继续之前，请先阅读 %[1]s 并遵照执行。",
		},
		"内容包括：%s。", "；", " 等",
	}
	japanese = language{
		[...]string{
			reference: "「%[2]s」を調べるときは、%[1]s を読んでください。",
			topic:     "「%[2]s」に関わる作業では、%[1]s を読んでください。",
			rule:      "先に進む前に %[1]s を読み、その内容に従ってください。",
		},
		"内容：%s。", "、", " など",
	}
)

// languageOf guesses the language of a text from its scripts.
func languageOf(prose string) language {
	var han, kana, latin int
	for _, r := range prose {
		switch {
		case unicode.Is(unicode.Han, r):
			han++
		case unicode.In(r, unicode.Hiragana, unicode.Katakana):
			kana++
		case unicode.IsLetter(r):
			latin++
		}
	}
	switch {
	case (han+kana)*4 <= latin: // a character says as much as about four letters
		return english
	case kana*4 > han:
		return japanese
	}
	return chinese
}

// pointer returns the line that stands in for s, which has moved to file.
func (l language) pointer(s *section, file string) string {
	const maxTitles = 6
	line := fmt.Sprintf(l.byKind[s.kind], "["+file+"]("+file+")", asText(s.Title))
	var titles []string
	for _, child := range s.children[:min(len(s.children), maxTitles)] {
		titles = append(titles, asText(child.Title))
	}
	list := strings.Join(titles, l.separator)
	if len(s.children) > maxTitles {
		list += l.more
	}
	if list != "" {
		line += fmt.Sprintf(l.covers, list)
	}
	return line
}

// asText shortens a title, and escapes what Markdown would take for markup.
func asText(title string) string {
	const longest = 60
	var text strings.Builder
	for i, r := range []rune(strings.TrimSpace(htmlInTitle().ReplaceAllString(title, ""))) {
		if i == longest {
			return text.String() + "…"
		}
		if strings.ContainsRune("\\`*[]<", r) {
			text.WriteByte('\\')
		}
		text.WriteRune(r)
	}
	return text.String()
}

// fileName returns a name for the file of a section, whose fold is not in taken.
func fileName(title string, taken map[string]bool) string {
	const longest = 40
	words := strings.FieldsFunc(slug(strings.ReplaceAll(title, "/", " ")), func(r rune) bool { return r == '-' || r == '_' || unicode.Is(unicode.Variation_Selector, r) })
	if len(words) > 1 && strings.Trim(words[0], "0123456789") == "" {
		words = words[1:]
	}
	for len(words) > 1 && len(strings.Join(words, "-")) > longest {
		words = words[:len(words)-1]
	}
	letters := []rune(strings.Join(words, "-"))
	stem := cmp.Or(string(letters[:min(len(letters), longest)]), "section")
	// Agents load files of these names by themselves.
	if slices.Contains([]string{"skill", "agents", "claude", "gemini"}, stem) || skill.CheckFolderName(stem) != nil {
		stem += "-section"
	}
	name := stem + ".md"
	for n := 2; taken[skill.Fold(name)]; n++ {
		name = stem + "-" + strconv.Itoa(n) + ".md"
	}
	return name
}
