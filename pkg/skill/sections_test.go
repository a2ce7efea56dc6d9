package skill_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/pkg/skill"
)

func TestSections(t *testing.T) {
	type sections = []skill.Section
	tests := []struct {
		name, markdown string
		want           sections
	}{
		{"no headings", "Just text.\n", nil},
		{"a section holds its subsections", "intro\n\n# A\na\n## B\nb\n\n# C\n", sections{
			{Title: "A", Level: 1, Line: 3, Text: "# A\na\n## B\nb"},
			{Title: "B", Level: 2, Line: 5, Text: "## B\nb"},
			{Title: "C", Level: 1, Line: 8, Text: "# C"},
		}},
		{"code, quotations and lists open none", "# A\n```sh\n# x\n```\n> # y\n\n- # z", sections{
			{Title: "A", Level: 1, Line: 1, Text: "# A\n```sh\n# x\n```\n> # y\n\n- # z"},
		}},
		{"underlined", "text\n\nTwo\nlines\n---\nb", sections{
			{Title: "Two lines", Level: 2, Line: 3, Text: "Two\nlines\n---\nb"},
		}},
		{"markup is dropped", "## **Run** `a\\_b` on [it](x.md) \\# <file> ##", sections{
			{Title: `Run a\_b on it # <file>`, Level: 2, Line: 1, Text: "## **Run** `a\\_b` on [it](x.md) \\# <file> ##"},
		}},
		{"an empty heading", "a\n\n##\nb", sections{{Level: 2, Line: 3, Text: "##\nb"}}},
		{"CRLF", "# A\r\na\r\n# B\r\n", sections{
			{Title: "A", Level: 1, Line: 1, Text: "# A\r\na"},
			{Title: "B", Level: 1, Line: 3, Text: "# B"},
		}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := skill.Sections(tt.markdown); !slices.Equal(got, tt.want) {
				t.Errorf("got  %+v\nwant %+v", got, tt.want)
			}
		})
	}
}

// A body like this takes minutes if its inline markup is parsed.
func TestSectionsPassOverUnmatchedEmphasis(t *testing.T) {
	got := skill.Sections("# First\n" + strings.Repeat("a* _b\n", 150_000) + "\n# *Last*\n")
	if len(got) != 2 || got[1].Title != "Last" || got[1].Line != 150_003 {
		t.Errorf("got %d sections, want First and Last", len(got))
	}
}
