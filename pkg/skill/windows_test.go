package skill_test

import (
	"testing"

	"github.com/skillpm/skillpm/pkg/skill"
)

func TestCheckWindowsPath(t *testing.T) {
	for _, path := range []string{
		"aux.md", "NUL", "Con.tar.gz", "prn .txt", "docs/com1/a.md", "lpt9.md", "COM¹", "lpt³.x", "CONIN$", "conout$.log",
		"a:b.md", "what?.md", "a<b", "a>b", `a"b`, "a|b", "a*b", `a\b`, "a\x01b", "notes.", "notes ", "docs./a.md", "docs /a.md",
	} {
		if skill.CheckWindowsPath(path) == nil {
			t.Errorf("%q is accepted", path)
		}
	}
	for _, path := range []string{"auxiliary.md", "a.aux", "com10", "com.md", "lpt⁴", "con-fig/null.md", "conin.md", ".hidden", " a b.md", "é？.md", "a[1]#%.md"} {
		if err := skill.CheckWindowsPath(path); err != nil {
			t.Errorf("%q is refused: %v", path, err)
		}
	}
}
