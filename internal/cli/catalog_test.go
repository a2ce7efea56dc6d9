package cli

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/tokens"
)

// The catalog counts its text before the printer sees it, so the printer must add nothing.
func TestBudgetCoversAllOfStdout(t *testing.T) {
	dir := t.TempDir()
	text := "---\ndescription: \"" + strings.Repeat(`Forms <&> 表单 \e[1m \u202E \U000E0041 `, 8) + "\"\n---\n" +
		strings.Repeat("# Forms\r\n\x1b[1m \u009b \xff <&>\r\n", 8)
	if err := os.CopyFS(dir, fstest.MapFS{"skills/pdf/SKILL.md": {Data: []byte(text)}}); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"index", "show pdf", "show pdf --meta", "show pdf --toc", "match forms", "match forms --load"} {
		for _, format := range []string{"", " --json"} {
			printed := 0
			for budget := 10; budget < 400; budget += 9 {
				var stdout, stderr strings.Builder
				s := &session{out: newPrinter(os.Stdout, os.Stderr)}
				s.out.stdout.w, s.out.stderr.w = &stdout, &stderr
				args := append(strings.Fields(command+format), "-C", dir, "--budget", strconv.Itoa(budget))
				switch err := s.out.finish(s.run(t.Context(), args)); {
				case diag.CodeOf(err) == diag.OverBudget:
				case err != nil:
					t.Fatal(err)
				case tokens.Count(stdout.String()) > budget:
					t.Fatalf("%q printed %d tokens:\n%s", args, tokens.Count(stdout.String()), stdout.String())
				default:
					printed++
				}
			}
			if printed == 0 {
				t.Errorf("%s%s fitted no budget", command, format)
			}
		}
	}
}
