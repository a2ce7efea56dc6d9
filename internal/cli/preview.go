package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/text/printable"
)

// A preview is the answer of an [ops.Describer].
type preview struct {
	facts ops.Facts
	err   error
}

// previewDelay is how long the cursor must rest on an item before it is loaded.
const previewDelay = 150 * time.Millisecond

// A pane shows the preview of the item under the picker's cursor. It loads one
// preview at a time, and each only once.
type pane struct {
	load   func(i int) tea.Cmd // nil if there is nothing to load
	loaded map[int]*preview
	busy   bool

	item  int // -1 for none
	top   int // the first line that is on the screen
	width int
	lines [][]span // nil until the item's preview is laid out for width
}

type (
	restedMsg struct{ item int }
	loadedMsg struct {
		item    int
		preview *preview
	}
)

// follow turns to item, and returns the command that will start to load it.
func (p *pane) follow(item int) tea.Cmd {
	if item == p.item {
		return nil
	}
	p.item, p.top, p.lines = item, 0, nil
	return tea.Tick(previewDelay, func(time.Time) tea.Msg { return restedMsg{item} })
}

func (p *pane) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case loadedMsg:
		p.loaded[msg.item], p.busy, p.lines = msg.preview, false, nil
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
	if p.lines == nil || width != p.width {
		p.width, p.lines = width, paragraph(plain, description, width)
		if loaded := p.loaded[p.item]; loaded != nil {
			p.lines = loaded.layOut(width)
		}
	}
	p.top = max(min(p.top, len(p.lines)-height), 0)
	end := min(p.top+height, len(p.lines))
	status := ""
	if p.isLoading() {
		status = " loading… "
	} else if len(p.lines) > height {
		status = fmt.Sprintf(" lines %d-%d of %d ", p.top+1, end, len(p.lines))
	}
	view := []string{screen.render(span{dim, ansi.Truncate("──"+status+strings.Repeat("─", width), width, "")})}
	for _, line := range p.lines[p.top:end] {
		view = append(view, ansi.Truncate(screen.render(line...), width, "…"))
	}
	return pad(view, 1+height)
}

// layOut returns what `skillpm info` shows, and then the skill's instructions.
func (p *preview) layOut(width int) [][]span {
	var lines [][]span
	if p.err == nil {
		lines = factLines(p.facts, width)
	} else {
		lines = slices.Concat(paragraph(yellow, "Its files cannot be read: "+p.err.Error(), width), paragraph(plain, p.facts.Description, width))
	}
	lines = append(lines, nil)
	for line := range strings.Lines(p.facts.Body) {
		text := printable.Line(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
		for part := range strings.SplitSeq(ansi.Wrap(text, width, ""), "\n") {
			lines = append(lines, []span{{plain, part}})
		}
	}
	return lines
}

func paragraph(s style, text string, width int) (lines [][]span) {
	for _, line := range wrapped(text, width) {
		lines = append(lines, []span{{s, line}})
	}
	return lines
}
