package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/skillpm/skillpm/internal/text/printable"
)

// A preview is the text that the picker shows about one item: a line of spans
// for each paragraph.
type preview [][]span

// A previewLoader returns the preview of the picker's item i. It may download the skill.
type previewLoader func(ctx context.Context, i int) preview

// previewDelay is how long the cursor must rest on an item before it is loaded.
const previewDelay = 150 * time.Millisecond

// A pane shows the preview of the item under the picker's cursor. It loads one
// preview at a time, and each only once.
type pane struct {
	load   func(i int) tea.Cmd // nil if there is nothing to load
	loaded map[int]preview
	busy   bool

	item    int // -1 for none
	top     int // the first line that is on the screen
	width   int
	wrapped []string // nil until the item's preview is laid out for width
}

type (
	restedMsg struct{ item int }
	loadedMsg struct {
		item    int
		preview preview
	}
)

// follow turns to item, and returns the command that will start to load it.
func (p *pane) follow(item int) tea.Cmd {
	if item == p.item {
		return nil
	}
	p.item, p.top, p.wrapped = item, 0, nil
	return tea.Tick(previewDelay, func(time.Time) tea.Msg { return restedMsg{item} })
}

func (p *pane) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case loadedMsg:
		p.loaded[msg.item], p.busy, p.wrapped = msg.preview, false, nil
	case restedMsg:
		if msg.item != p.item {
			return nil
		}
	default:
		return nil
	}
	if p.busy || !p.isLoading() {
		return nil
	}
	p.busy = true
	return p.load(p.item)
}

func (p *pane) isLoading() bool { return p.load != nil && p.item >= 0 && p.loaded[p.item] == nil }

// view returns height lines of the preview, below a rule that says where they are.
// Until the preview has loaded, it shows the description.
func (p *pane) view(screen *stream, description string, width, height int) []string {
	if p.wrapped == nil || width != p.width {
		text := p.loaded[p.item]
		if text == nil {
			text = preview{{{plain, oneLine(description)}}}
		}
		p.width, p.wrapped = width, text.wrap(screen, width)
	}
	p.top = max(min(p.top, len(p.wrapped)-height), 0)
	end := min(p.top+height, len(p.wrapped))
	status := ""
	if p.isLoading() {
		status = " loading… "
	} else if len(p.wrapped) > height {
		status = fmt.Sprintf(" lines %d-%d of %d ", p.top+1, end, len(p.wrapped))
	}
	rule := screen.render(span{dim, ansi.Truncate("──"+status+strings.Repeat("─", width), width, "")})
	return append([]string{rule}, pad(slices.Clone(p.wrapped[p.top:end]), height)...)
}

// wrap lays the preview out. Only the last span of a paragraph is wrapped, and
// hangs beside the others if there is room.
func (text preview) wrap(screen *stream, width int) (lines []string) {
	for _, spans := range text {
		if len(spans) == 0 {
			lines = append(lines, "")
			continue
		}
		head, last := screen.render(spans[:len(spans)-1]...), spans[len(spans)-1]
		indent := ansi.StringWidth(head)
		if indent > width/2 {
			lines, head, indent = append(lines, strings.Split(ansi.Hardwrap(head, width, true), "\n")...), "", 0
		}
		for _, line := range wrap(last.text, width-indent) {
			lines, head = append(lines, head+screen.render(span{last.style, line})), strings.Repeat(" ", indent)
		}
	}
	return lines
}

// wrap escapes one line of text, and breaks it to fit width.
func wrap(text string, width int) []string {
	return strings.Split(ansi.Wrap(printable.Line(text), max(width, 2), ""), "\n")
}

// addBody appends a skill's instructions.
func (text preview) addBody(body string) preview {
	text = append(text, nil)
	for line := range strings.SplitSeq(body, "\n") {
		text = append(text, []span{{plain, strings.ReplaceAll(line, "\t", "    ")}})
	}
	return text
}
