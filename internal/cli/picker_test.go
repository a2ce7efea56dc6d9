package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/mattn/go-runewidth"

	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/pkg/skill"
)

func samplePicker() *picker {
	return newPicker(&stream{width: 50}, []pickerItem{
		{Name: "docx", Description: "Word files, and PDF export", Tokens: skill.Tokens{Body: 5517}},
		{Name: "pdf", Description: "Forms\x1b[2J"},
		{Name: "审查", Description: strings.Repeat("中文的描述", 30)},
	})
}

// press sends keys by their names, or as text.
func press(p *picker, keys ...string) {
	named := map[string]tea.KeyPressMsg{
		"right": {Code: tea.KeyRight}, "down": {Code: tea.KeyDown}, "up": {Code: tea.KeyUp}, "space": {Code: tea.KeySpace, Text: " "}, "enter": {Code: tea.KeyEnter},
		"tab": {Code: tea.KeyTab}, "esc": {Code: tea.KeyEscape}, "backspace": {Code: tea.KeyBackspace}, "ctrl+a": {Code: 'a', Mod: tea.ModCtrl},
	}
	for _, key := range keys {
		if msg, ok := named[key]; ok {
			p.Update(msg)
			continue
		}
		for _, r := range key {
			p.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
		}
	}
}

func TestPicker(t *testing.T) {
	for keys, want := range map[string][]int{
		"enter down enter":                                       {1}, // an Enter that was typed ahead does nothing
		"word space files enter":                                 {0},
		"pdf down space enter":                                   {0},
		"tab 审 enter esc backspace tab down tab enter":           {1},
		"esc tab enter":                                          nil,
		"up space down down down space enter":                    {0, 2},
		"space space down enter":                                 {1},
		"PDF enter":                                              {1}, // a name comes before a description
		"pdf ctrl+a enter":                                       {0, 1},
		"审 tab backspace space enter":                            {0, 2},
		"zzz tab enter backspace backspace backspace down enter": {1},
		"space esc":                                              nil,
	} {
		p := samplePicker()
		press(p, strings.Fields(keys)...)
		if got := slices.Sorted(maps.Keys(p.picked)); !p.ended || !slices.Equal(got, want) {
			t.Errorf("%s: ended is %v with %v, want %v", keys, p.ended, got, want)
		}
	}
}

func TestPickerNamesPicksThatTheFilterHides(t *testing.T) {
	p := samplePicker()
	press(p, "space", "zzz")
	if screen := p.View().Content; !strings.Contains(screen, "To install: "+p.items[0].Name) {
		t.Errorf("the pick is not on the screen:\n%s", screen)
	}
}

func TestPickerTakesASpaceAsPartOfTheFilter(t *testing.T) {
	p := newPicker(&stream{width: 50}, []pickerItem{{Name: "community"}, {Name: "unit-testing"}})
	press(p, "unit", "space", "test", "enter")
	if got := p.pickedNames(); !p.ended || !slices.Equal(got, []string{"unit-testing"}) {
		t.Errorf("ended is %v with %v, want unit-testing", p.ended, got)
	}
}

func TestPickerShowsEveryPickBeforeItEnds(t *testing.T) {
	var items []pickerItem
	for i := range 200 {
		items = append(items, pickerItem{Name: fmt.Sprintf("skill%03d", i)})
	}
	for keys, want := range map[string]int{"tab 199": 1, "ctrl+a": 200, "tab" + strings.Repeat(" down", 30) + " tab": 2} {
		p := newPicker(&stream{width: 50}, items)
		press(p, strings.Fields(keys+" enter")...)
		var seen string
		for range 20 {
			seen += p.View().Content
			press(p, "enter")
		}
		if !p.ended || len(p.picked) != want {
			t.Errorf("%s: ended is %v with %d picks, want %d", keys, p.ended, len(p.picked), want)
		}
		for _, name := range p.pickedNames() {
			if !strings.Contains(seen, name) {
				t.Errorf("%s: %s was not shown for review", keys, name)
			}
		}
	}
}

func TestPickerFitsTheScreen(t *testing.T) {
	p := samplePicker()
	p.Update(tea.WindowSizeMsg{Width: 50, Height: 10})
	if view := p.View().Content; !strings.Contains(view, "5,517 tokens") || !strings.Contains(view, `Forms\x1b`) {
		t.Errorf("no cost, or no escaped description, in\n%s", view)
	}
	press(p, "down", "down")
	lines := strings.Split(p.View().Content, "\n")
	if len(lines) > 10 || !slices.ContainsFunc(lines, func(l string) bool { return strings.HasPrefix(l, "> [ ] 审查") }) {
		t.Errorf("the cursor is off the screen, or the list is too tall:\n%s", strings.Join(lines, "\n"))
	}
	for _, line := range lines {
		if runewidth.StringWidth(line) > 50 {
			t.Errorf("too wide: %s", line)
		}
	}
}

// rest lets the cursor rest, and loads whatever the picker then asks for.
func rest(p *picker) {
	if load := p.pane.update(restedMsg{p.highlighted()}); load != nil {
		p.Update(load())
	}
}

func TestPickerPreview(t *testing.T) {
	var body strings.Builder
	for i := range 100 {
		fmt.Fprintf(&body, "\t第%d步 \x1b[2J\n", i)
	}
	for _, size := range []tea.WindowSizeMsg{{Width: 120, Height: 40}, {Width: 30, Height: 8}, {Width: 20, Height: 5}} {
		p := samplePicker()
		var loaded []int
		p.pane.load = func(i int) tea.Cmd {
			loaded = append(loaded, i)
			return func() tea.Msg {
				return loadedMsg{i, &preview{facts: ops.Facts{Name: p.items[i].Name, License: "MIT", Body: body.String()}}}
			}
		}
		p.Update(size)
		press(p, "down", "down", "up")
		rest(p)
		rest(p)
		if !slices.Equal(loaded, []int{1}) {
			t.Errorf("%v: loaded %v, want only the skill that the cursor rested on", size, loaded)
		}
		var seen string
		for _, key := range slices.Concat([]string{"right"}, slices.Repeat([]string{"space"}, 200), []string{"enter"}) {
			view := p.View().Content
			if lines := strings.Split(view, "\n"); len(lines) > size.Height || slices.ContainsFunc(lines, func(l string) bool { return runewidth.StringWidth(l) > size.Width }) {
				t.Fatalf("%v: the view does not fit:\n%s", size, view)
			}
			seen += view
			press(p, key)
		}
		if !strings.Contains(seen, "MIT") || !strings.Contains(seen, "第50步") || !strings.Contains(seen, "第99步") || strings.Contains(seen, "\x1b") {
			t.Errorf("%v: paging missed the licence or a line, or let an escape through", size)
		}
		if p.ended || p.reading {
			t.Errorf("%v: Enter in the preview must only go back to the list", size)
		}
	}
}

func TestLayOutAlignsWideCharacters(t *testing.T) {
	got := layOut([][]string{{"审查", "中文的描述很长很长很长", "x"}, {"pdf", "short", "y"}}, 23)
	want := []string{"审查  中文的描述很…   x", "pdf   short           y"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCodeSpan(t *testing.T) {
	if got, want := codeSpan("a` @all [x](y)\n# z"), "`` a` @all [x](y)\\n# z ``"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
