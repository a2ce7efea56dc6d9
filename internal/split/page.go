package split

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A page is a Markdown text, with the places that a move may have to change.
type page struct {
	skill.Markup
	text         string
	destinations []span // of links, images and definitions, in order
	definitions  []definition
	defined      map[string]definition // the first of each label
}

// A definition is that of a footnote, or of a reference-style link.
type definition struct {
	span
	label string
}

var (
	footnote       = lazy.Regexp(`(?m)^ {0,3}\[(\^[^\]\s]+)\]:[^\r\n]*(?:\r?\n[^\s#\[` + "`" + `][^\r\n]*|(?:\r?\n[ \t]*)*\r?\n(?:  |\t)[ \t]*\S[^\r\n]*)*`)
	linkDefinition = lazy.Regexp(`(?m)^[ \t>]*(\[([^\]^\n][^\]\n]*)\]:[ \t]*(?:\r?\n[ \t]*)?(?:<([^<>\n]*)>|(\S+))(?:\s+(?:"[^"\n]*"|'[^'\n]*'|\([^()\n]*\)))?)[ \t\r]*$`)
	destination    = lazy.Regexp(`\]\(\s*(?:<([^<>\n]*)>|((?:[^\s()]|\([^\s()]*\))+))\s*[)"'(]`)
	attribute      = lazy.Regexp(`(?i)\s(href|src|srcset|poster)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))`)
	candidate      = lazy.Regexp(`(?:^|,)\s*([^\s,](?:\S*[^\s,])?)`) // one image of a srcset
	bracketed      = lazy.Regexp(`\[([^\[\]]+)\]`)
)

func readPage(text string) page {
	p := page{Markup: skill.ReadMarkup(text), text: text, defined: map[string]definition{}}
	prose := []byte(p.Prose)
	for _, m := range footnote().FindAllStringSubmatchIndex(text, -1) {
		if prose[m[2]] == '^' {
			p.definitions = append(p.definitions, definition{span{m[0], m[1]}, label(text[m[2]:m[3]])})
			// CommonMark has no footnotes, and takes the later paragraphs of one for code.
			copy(prose[m[0]:], text[m[0]:m[1]])
		}
	}
	p.Prose = string(prose)
	for _, m := range linkDefinition().FindAllStringSubmatchIndex(p.Prose, -1) {
		p.definitions = append(p.definitions, definition{span{m[2], m[3]}, label(text[m[4]:m[5]])})
		p.destinations = append(p.destinations, matched(m[6:]))
	}
	for _, m := range destination().FindAllStringSubmatchIndex(p.Prose, -1) {
		p.destinations = append(p.destinations, matched(m[2:]))
	}
	for _, t := range tag().FindAllStringIndex(p.Prose, -1) {
		p.readTag(span{t[0], t[1]})
	}
	slices.SortFunc(p.destinations, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, d := range slices.Backward(p.definitions) {
		p.defined[d.label] = d
	}
	return p
}

// readTag notes the destinations in the attributes of an HTML tag.
func (p *page) readTag(t span) {
	text := p.Prose[t.start:t.end]
	for _, m := range attribute().FindAllStringSubmatchIndex(text, -1) {
		value := matched(m[4:])
		at := t.start + value.start
		if !strings.EqualFold(text[m[2]:m[3]], "srcset") {
			p.destinations = append(p.destinations, span{at, t.start + value.end})
			continue
		}
		for _, image := range candidate().FindAllStringSubmatchIndex(text[value.start:value.end], -1) {
			p.destinations = append(p.destinations, span{at + image[2], at + image[3]})
		}
	}
}

// matched returns the one group that took part in a match.
func matched(groups []int) span {
	i := slices.IndexFunc(groups, func(at int) bool { return at >= 0 })
	return span{groups[i], groups[i+1]}
}

func label(text string) string { return skill.Fold(strings.Join(strings.Fields(text), " ")) }

// rewrite returns a part of the text, with each destination passed through change.
func (p page) rewrite(part span, change func(string) string) string {
	var out strings.Builder
	at := part.start
	for _, d := range p.destinations {
		if d.start >= at && d.end <= part.end {
			out.WriteString(p.text[at:d.start] + change(p.text[d.start:d.end]))
			at = d.end
		}
	}
	return out.String() + p.text[at:part.end]
}

// borrowed lists the definitions that the parts use and do not contain.
func (p page) borrowed(parts []span) []definition {
	var needed []definition
	seen := map[string]bool{}
	for queue := slices.Clone(parts); len(queue) > 0; queue = queue[1:] {
		for _, m := range bracketed().FindAllStringIndex(p.Prose[queue[0].start:queue[0].end], -1) {
			d, ok := p.defined[label(p.text[queue[0].start+m[0]+1:queue[0].start+m[1]-1])]
			if ok && !seen[d.label] && !slices.ContainsFunc(parts, func(part span) bool { return part.has(d.start) }) {
				needed, queue = append(needed, d), append(queue, d.span)
			}
			seen[d.label] = true
		}
	}
	return needed
}

var (
	htmlInTitle = lazy.Regexp(`</?(a|img|span|br|sup|sub|em|strong|b|i|code|kbd|small)(\s[^<>]*)?/?>`)
	explicitID  = lazy.Regexp(`<[A-Za-z][^<>]*\s(?:id|name)=["']?([^"'\s<>]+)|\{#([^\s{}]+)\}`)
)

// slug returns the anchor that GitHub gives the first heading with this title.
func slug(title string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-', r == '_', unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
			return unicode.ToLower(r)
		}
		return -1
	}, strings.TrimSpace(htmlInTitle().ReplaceAllString(title, "")))
}

// anchors returns the anchors of a file that consists of the parts, by their
// offset in the page. Repeated titles get -1, -2 and so on.
func (p page) anchors(parts []span) map[int]string {
	anchors, repeats := map[int]string{}, map[string]int{}
	for _, part := range parts {
		for _, h := range p.Headings {
			if !part.has(h.Start) {
				continue
			}
			stem := slug(h.Title)
			name := stem
			for repeats[name] > 0 {
				name = stem + "-" + strconv.Itoa(repeats[stem])
				repeats[stem]++
			}
			anchors[h.Start], repeats[name] = name, 1
		}
		for _, m := range explicitID().FindAllStringSubmatchIndex(p.Prose[part.start:part.end], -1) {
			id := matched(m[2:])
			anchors[part.start+id.start] = p.text[part.start+id.start : part.start+id.end]
		}
	}
	return anchors
}
