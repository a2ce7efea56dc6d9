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
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/mattn/go-runewidth"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A picker is a list of skills to choose several from, narrowed by typing, above
// a preview of the highlighted one.
// It ends with a choice only while every picked skill is on the screen, or after
// the user has paged through a review of them.
type picker struct {
	screen        *stream
	items         []pickerItem
	width, height int

	filter  string
	visible []int // into items
	cursor  int   // into visible
	top     int   // the first of visible that is on the screen
	picked  map[int]bool
	started bool     // whether any key but Enter has been pressed
	review  []string // the lines of the review that are not yet confirmed
	ended   bool

	pane    pane
	reading bool // the pane fills the screen, and the arrow keys scroll it
}

type pickerItem struct {
	Name, Description string
	Tokens            skill.Tokens
	Columns           []string // to show after the name
}

func newPicker(screen *stream, items []pickerItem) *picker {
	p := &picker{screen: screen, items: items, width: screen.width, height: 24, picked: map[int]bool{}, pane: pane{item: -1, loaded: map[int]*preview{}}}
	p.setFilter("")
	return p
}

// run returns the indexes of the picked items, in order. No call of describe outlasts it.
func (p *picker) run(ctx context.Context, describe ops.Describer) ([]int, error) {
	var loading sync.WaitGroup
	loadCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer loading.Wait()
	p.pane.load = func(i int) tea.Cmd {
		done := make(chan tea.Msg, 1)
		loading.Go(func() {
			facts, err := describe(loadCtx, i)
			done <- loadedMsg{i, &preview{facts, err}}
		})
		return func() tea.Msg { return <-done }
	}
	_, err := tea.NewProgram(p, tea.WithContext(ctx), tea.WithOutput(os.Stderr), tea.WithoutSignalHandler()).Run()
	if err == nil && p.ended && len(p.picked) > 0 {
		// Cancelling a download would spoil the connection that add goes on to use.
		return slices.Sorted(maps.Keys(p.picked)), nil
	}
	cancel()
	if err != nil && !errors.Is(err, tea.ErrProgramKilled) {
		return nil, err
	}
	return nil, diag.New(diag.Interrupted, "nothing was chosen")
}

func (p *picker) Init() tea.Cmd { return p.pane.follow(p.highlighted()) }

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
		p.started, p.review, p.reading = true, nil, false
		p.setFilter(p.filter + oneLine(msg.Content))
	case tea.KeyPressMsg:
		p.press(msg)
	}
	if p.ended {
		return p, tea.Quit
	}
	return p, tea.Batch(p.pane.follow(p.highlighted()), p.pane.update(msg))
}

// read handles a key while the preview fills the screen, and reports whether it did.
func (p *picker) read(key string) bool {
	switch key {
	case "up", "ctrl+p", "shift+up", "k":
		p.pane.top--
	case "down", "ctrl+n", "shift+down", "j":
		p.pane.top++
	case "pgup", "b":
		p.pane.top -= p.paneLines()
	case "pgdown", "space":
		p.pane.top += p.paneLines()
	case "home", "g":
		p.pane.top = 0
	case "end", "G":
		p.pane.top = len(p.pane.lines)
	case "left", "esc", "q", "enter":
		p.reading = false
	case "tab", "ctrl+c", "ctrl+d":
		return false
	}
	return true
}

func (p *picker) press(key tea.KeyPressMsg) {
	if p.reading && p.read(key.String()) {
		return
	}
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
	case "right":
		p.reading = len(p.visible) > 0
	case "shift+up":
		p.pane.top--
	case "shift+down":
		p.pane.top++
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
			p.review = wrapped(join(p.pickedNames()), p.width-1)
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

// highlighted returns the item under the cursor, or -1.
func (p *picker) highlighted() int {
	if len(p.visible) == 0 {
		return -1
	}
	return p.visible[p.cursor]
}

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

// frameLines counts the filter, the picks, the pane's rule and the keys.
const frameLines = 4

// rows is the height of the list, which leaves half of the screen to the pane.
func (p *picker) rows() int { return min(len(p.items), 15, max((p.height-frameLines)/2, 1)) }

func (p *picker) paneLines() int {
	if p.reading {
		return max(p.height-3, 1)
	}
	return max(p.height-frameLines-p.rows(), 0)
}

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
	view := tea.NewView(strings.Join(p.lines(), "\n"))
	view.AltScreen = true
	return view
}

func (p *picker) lines() []string {
	if p.review != nil {
		return p.reviewLines()
	}
	if p.reading {
		return slices.Concat(p.list(p.cursor, 1), p.paneView(), []string{p.keys("← back", "↑↓ scroll", "tab pick", "space page")})
	}
	cost, picked := 0, p.pickedNames()
	for i := range p.picked {
		cost += p.items[i].Tokens.Metadata
	}
	lines := []string{p.line(span{bold, "Filter: "}, span{plain, p.filter + "▏"},
		span{dim, fmt.Sprintf("  %d of %d shown, %d picked (%s always in context)", len(p.visible), len(p.items), len(p.picked), count(cost, "token"))})}
	lines = append(lines, pad(p.list(p.top, p.rows()), p.rows())...)
	// The filter may hide what is picked.
	if len(picked) > 0 {
		lines = append(lines, p.line(span{green, "To install: " + join(picked)}))
	}
	lines = pad(lines, p.rows()+2)
	if p.paneLines() > 0 {
		lines = append(lines, p.paneView()...)
	}
	if !p.started {
		return append(lines, p.keys("↑↓ move", "→ read", "tab pick", "type to filter", "esc quit", "ctrl+a all"))
	}
	return append(lines, p.keys("→ read", "tab pick", "enter install", "esc quit", "↑↓ move", "ctrl+a all", "shift+↑↓ scroll"))
}

func (p *picker) paneView() []string {
	var description string
	for _, i := range p.underCursor() {
		description = p.items[i].Description
	}
	return p.pane.view(p.screen, description, p.width-1, p.paneLines())
}

// keys returns a line with as many of the keys as fit.
func (p *picker) keys(keys ...string) string {
	for len(keys) > 1 && ansi.StringWidth(strings.Join(keys, " · ")) >= p.width {
		keys = keys[:len(keys)-1]
	}
	return p.line(span{dim, strings.Join(keys, " · ")})
}

func (p *picker) reviewLines() []string {
	page, keys := p.review, "enter install · any other key go back"
	if len(page) > p.pageLines() {
		page, keys = page[:p.pageLines()], "enter show more · any other key go back"
	}
	lines := []string{p.line(span{bold, "Install " + count(len(p.picked), "skill") + "?"})}
	for _, names := range page {
		lines = append(lines, p.line(span{green, names}))
	}
	return append(lines, p.line(span{dim, keys}))
}

// list returns at most height rows of the visible items, from top on.
func (p *picker) list(top, height int) []string {
	// Every item is laid out, so that the columns stay put as the list moves.
	rows := make([][]string, len(p.items))
	for i, item := range p.items {
		if len(item.Columns) > 0 { // one long name must not hide what tells two skills apart
			item.Name = runewidth.Truncate(item.Name, max(p.width/4, 20), "…")
		}
		rows[i] = slices.Concat([]string{item.Name}, item.Columns, []string{count(item.Tokens.Body, "token"), oneLine(item.Description)})
	}
	table := layOut(rows, p.width-len("> [x] ")-1)
	var lines []string
	for n := top; n < min(top+height, len(p.visible)); n++ {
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
