package marked

import (
	"strings"
	"testing"
)

func TestSpliceOverConflicts(t *testing.T) {
	expand := strings.NewReplacer("{", Hash.Begin(), "}", Hash.End(), " ", "\n", "<", "<<<<<<<", "|", "|||||||", "=", "=======", ">", ">>>>>>>").Replace
	for text, want := range map[string]string{
		"a { < x = y > } b":             "a { new } b",
		"a < { x } = { y } > b":         "a { new } b",
		"< { x } | { w } = { y } > ":    "{ new } ",
		"< = { y } > ":                  "{ new } ",
		"< a = b > { x } ":              "< a = b > { new } ",
		"< mine = { y } > ":             "< mine = { new } > ",
		"< mine { x } = { y } > ":       "",
		"< { x = y } mine > { z } ":     "",
		"< { x } = { y } theirs > end ": "",
	} {
		got, err := Hash.Splice(expand(text), "new\n")
		if (err != nil) != (want == "") || err == nil && got != expand(want) {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, expand(want))
		}
	}
}

func FuzzSplice(f *testing.F) {
	block := HTML.Begin() + "\nold\n" + HTML.End()
	for _, text := range []string{"", "prose", "\uFEFF" + block, "a\r\n" + block + "\r\nb", block + "\n" + block, "<<<<<<< a\n" + block + "\n=======\n>>>>>>> b\n"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const body = "the body\n"
		got, err := HTML.Splice(text, body)
		if err != nil {
			return
		}
		before, inside, after := cutBlock(got)
		if strings.ReplaceAll(inside, "\r\n", "\n") != body {
			t.Fatalf("the block of %q holds %q", got, inside)
		}
		if strings.Contains(text, "<<<<<<<") {
			return // a conflict between blocks goes, though it lies outside them
		}
		if again, err := HTML.Splice(got, body); err != nil || again != got {
			t.Fatalf("%q became %q, %v", got, again, err)
		}
		if !strings.HasPrefix(got, text) && (!strings.HasPrefix(text, before) || !strings.HasSuffix(text, after)) {
			t.Fatalf("%q became %q, which differs outside the markers", text, got)
		}
	})
}

// cutBlock cuts text after its begin marker and before its end marker.
func cutBlock(text string) (before, inside, after string) {
	part := &before
	for line := range strings.Lines(text) {
		if part == &inside && isMarker(line, HTML.End()) {
			part = &after
		}
		*part += line
		marker := line
		if *part == line {
			marker = strings.TrimLeft(line, "\uFEFF")
		}
		if part == &before && isMarker(marker, HTML.Begin()) {
			part = &inside
		}
	}
	return before, inside, after
}

func TestNoteInTheWrongPlaceMakesNoMarker(t *testing.T) {
	if line := "<!--" + markerNote + " skillpm:begin -->"; isMarker(line, HTML.Begin()) {
		t.Errorf("%q is taken for a marker", line)
	}
}
