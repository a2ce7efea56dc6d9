package skill

import (
	"slices"
	"testing"
)

func FuzzLinksMatchesFullParse(f *testing.F) {
	for _, seed := range []string{
		"Title\n===\n    [a](code.md)\n\n[b](b.md)\n",
		"text\n---\n[a][x]\n\n[x]: a.md\nplain\n===\n",
		"- one `\n- [a](a.md) `\n  > two\n  ![b](b.png)\n\n```\n[c](c.md)\n```\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, markdown []byte) {
		want, _ := parseMarkdown(markdown)
		if got := Links(markdown); !slices.Equal(got, want) {
			t.Errorf("Links(%q) = %v, want %v", markdown, got, want)
		}
	})
}
