package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A picker is a list of skills to choose several from, narrowed by typing.
// It ends with a choice only while every picked skill is on the screen, or after
// the user has paged through a review of them.
type picker struct {
	screen        *stream
	items         []offeredItem
	width, height int

	filter  string
	visible []int // into items
	cursor  int   // into visible
	top     int   // the first of visible that is on the screen
	picked  map[int]bool
	started bool     // whether any key but Enter has been pressed
	review  []string // the lines of the review that are not yet confirmed
	ended   bool
}

func newPicker(screen *stream, items []offeredItem) *picker {
	p := &picker{screen: screen, items: items, width: screen.width, height: 24, picked: map[int]bool{}}
	p.setFilter("")
	return p
}

// run returns the indexes of the picked items, in order.
func (p *picker) run(ctx context.Context) ([]int, error) {
	_, err := tea.NewProgram(p, tea.WithContext(ctx), tea.WithOutput(os.Stderr), tea.WithoutSignalHandler()).Run()
	if err != nil && !errors.Is(err, tea.ErrProgramKilled) {
		return nil, err
	}
	if !p.ended || len(p.picked) == 0 || err != nil {
		return nil, diag.New(diag.Interrupted, "nothing was chosen")
	}
	return slices.Sorted(maps.Keys(p.picked)), nil
}

func (p *picker) Init() tea.Cmd { return nil }

func (p *picker) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if p.ended { // keys may still arrive before the program quits
		return p, tea.Quit
	}
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		p.width, p.height = cmp.Or(msg.Width, p.width), cmp.Or(msg.Height, p.height)
		p.review = nil
		p.move(0)
	case tea.PasteMsg:
		p.started, p.review = true, nil
		p.setFilter(p.filter + oneLine(msg.Content))
	case tea.KeyPressMsg:
		p.press(msg)
	}
	if p.ended {
		return p, tea.Quit
	}
	return p, nil
}

func (p *picker) press(key tea.KeyPressMsg) {
	if key.String() == "enter" {
		p.enter()
		return
	}
	wasReviewing := p.review != nil
	p.started, p.review = true, nil
	if wasReviewing && key.String() != "ctrl+c" && key.String() != "ctrl+d" {
		return
	}
	switch key.String() {
	case "up", "ctrl+p":
		p.move(-1)
	case "down", "ctrl+n":
		p.move(1)
	case "pgup":
		p.move(-p.rows())
	case "pgdown":
		p.move(p.rows())
	case "space":
		if p.filter == "" {
			p.toggle(p.underCursor())
		} else {
			p.setFilter(p.filter + " ")
		}
	case "tab":
		p.toggle(p.underCursor())
	case "ctrl+a":
		p.toggle(p.visible)
	case "backspace":
		runes := []rune(p.filter)
		p.setFilter(string(runes[:max(len(runes)-1, 0)]))
	case "ctrl+u":
		p.setFilter("")
	case "esc", "ctrl+c", "ctrl+d":
		p.picked, p.ended = nil, true
	default:
		if key.Text != "" {
			p.setFilter(p.filter + key.Text)
		}
	}
}

// enter installs the picks, or the highlighted skill if there are none. If a pick
// is out of sight, it starts a review instead.
func (p *picker) enter() {
	if !p.started { // it may have been typed before the list appeared
		return
	}
	if p.review != nil {
		p.review = p.review[min(p.pageLines(), len(p.review)):]
		p.ended = len(p.review) == 0
		return
	}
	if len(p.picked) == 0 {
		p.toggle(p.underCursor())
	}
	onScreen := p.visible[p.top:min(p.top+p.rows(), len(p.visible))]
	for i := range p.picked {
		if !slices.Contains(onScreen, i) {
			p.review = strings.Split(ansi.Wrap(printable.Line(strings.Join(p.pickedNames(), ", ")), p.width-1, ""), "\n")
			return
		}
	}
	p.ended = len(p.picked) > 0
}

func (p *picker) pickedNames() []string {
	var names []string
	for _, i := range slices.Sorted(maps.Keys(p.picked)) {
		names = append(names, p.items[i].Name)
	}
	return names
}

func (p *picker) underCursor() []int { return p.visible[p.cursor:min(p.cursor+1, len(p.visible))] }

// toggle picks the items or, if all are picked, drops them.
func (p *picker) toggle(items []int) {
	pick := slices.ContainsFunc(items, func(i int) bool { return !p.picked[i] })
	for _, i := range items {
		if pick {
			p.picked[i] = true
		} else {
			delete(p.picked, i)
		}
	}
}

// setFilter shows the skills that have text in their names, then those that
// have it in their descriptions. A space matches a hyphen. The cursor stays where
// it is unless the list changes.
func (p *picker) setFilter(text string) {
	words := func(s string) string { return oneLine(strings.ReplaceAll(skill.Fold(s), "-", " ")) }
	wanted := words(text)
	var byName, byDescription []int
	for i, item := range p.items {
		if strings.Contains(words(item.Name), wanted) {
			byName = append(byName, i)
		} else if strings.Contains(words(item.Description), wanted) {
			byDescription = append(byDescription, i)
		}
	}
	p.filter = text
	if visible := slices.Concat(byName, byDescription); !slices.Equal(visible, p.visible) {
		p.visible, p.cursor, p.top = visible, 0, 0
	}
}

const detailLines = 3 // of the description under the list

func (p *picker) rows() int { return min(len(p.items), 15, max(p.height-detailLines-5, 1)) }

// pageLines is how many lines of the review fit on the screen.
func (p *picker) pageLines() int { return max(p.height-3, 1) }

func (p *picker) move(by int) {
	p.cursor = max(min(p.cursor+by, len(p.visible)-1), 0)
	p.top = max(min(p.top, p.cursor), p.cursor-p.rows()+1)
}

func (p *picker) View() tea.View {
	if p.ended {
		return tea.NewView("")
	}
	if p.review != nil {
		return p.reviewView()
	}
	cost, picked := 0, p.pickedNames()
	for i := range p.picked {
		cost += p.items[i].Tokens.Metadata
	}
	lines := []string{p.line(span{bold, "Filter: "}, span{plain, p.filter + "▏"},
		span{dim, fmt.Sprintf("  %d of %d shown, %d picked (%s always in context)", len(p.visible), len(p.items), len(p.picked), count(cost, "token"))})}
	lines = append(lines, pad(p.list(), p.rows())...)
	// The filter may hide what is picked.
	if len(picked) > 0 {
		lines = append(lines, p.line(span{green, "To install: " + join(picked)}))
	}
	lines = pad(lines, p.rows()+2)
	var detail []string
	for _, i := range p.underCursor() {
		for line := range strings.Lines(ansi.Wrap(printable.Line(oneLine(p.items[i].Description)), p.width-1, "")) {
			detail = append(detail, p.line(span{plain, strings.TrimSuffix(line, "\n")}))
		}
	}
	lines = append(lines, pad(detail, detailLines)...)
	keys := "↑↓ move · tab pick · ctrl+a all · enter install · esc quit"
	if !p.started {
		keys = "type to filter · ↑↓ move · tab pick · ctrl+a all · esc quit"
	}
	lines = append(lines, p.line(span{dim, keys}))
	return tea.NewView(strings.Join(lines, "\n"))
}

func (p *picker) reviewView() tea.View {
	page, keys := p.review, "enter install · any other key go back"
	if len(page) > p.pageLines() {
		page, keys = page[:p.pageLines()], "enter show more · any other key go back"
	}
	lines := []string{p.line(span{bold, "Install " + count(len(p.picked), "skill") + "?"})}
	for _, names := range page {
		lines = append(lines, p.line(span{green, names}))
	}
	return tea.NewView(strings.Join(append(lines, p.line(span{dim, keys})), "\n"))
}

func (p *picker) list() []string {
	// Every item is laid out, so that the columns stay put as the list moves.
	rows := make([][]string, len(p.items))
	for i, item := range p.items {
		rows[i] = []string{item.Name, count(item.Tokens.Body, "token"), oneLine(item.Description)}
	}
	table := layOut(rows, p.width-len("> [x] ")-1)
	var lines []string
	for n := p.top; n < min(p.top+p.rows(), len(p.visible)); n++ {
		pointer, box, text := span{plain, "  "}, span{dim, "[ ] "}, span{plain, table[p.visible[n]]}
		if n == p.cursor {
			pointer, text.style = span{cyan, "> "}, bold
		}
		if p.picked[p.visible[n]] {
			box = span{green, "[x] "}
		}
		lines = append(lines, p.line(pointer, box, text))
	}
	return lines
}

func (p *picker) line(spans ...span) string {
	return ansi.Truncate(p.screen.render(spans...), p.width-1, "…")
}

func pad(lines []string, n int) []string { return append(lines, make([]string, n)...)[:n] }
