package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryCommandIsExplained(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile(`(?m)^ +(?:source <\()?skillpm ([^>|)#\n]*(?:#\S*)?)`)
	s := &session{out: newPrinter(os.Stdout, os.Stderr)}
	for _, cmd := range s.app().Commands {
		if cmd.Usage == "" || strings.Contains(cmd.Usage, "\n") || !strings.Contains(string(manual), "`"+cmd.Name) {
			t.Errorf("%s has no one-line purpose, or is not in the manual", cmd.Name)
		}
		text := cmd.Description
		for _, sub := range cmd.Subcommands {
			text += "\n" + sub.Description
		}
		examples := example.FindAllStringSubmatch(text, -1)
		if len(examples) == 0 {
			t.Errorf("%s has no example", cmd.Name)
		}
		for _, e := range examples {
			if _, err := normalize(s.app(), strings.Fields(e[1])); err != nil {
				t.Errorf("the example %q: %v", e[0], err)
			}
		}
	}
}
