package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"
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

func TestHelpFitsTheScreen(t *testing.T) {
	app := (&session{out: newPrinter(os.Stdout, os.Stderr)}).app()
	short, full := help(app, nil, false), help(app, nil, true)
	if lines := strings.Count(short, "\n"); lines > 23 {
		t.Errorf("the help has %d lines", lines)
	}
	all := short + full
	for _, cmd := range app.Commands {
		if !regexp.MustCompile(` `+cmd.Name+`\b`).MatchString(short) || !strings.Contains(full, cmd.Usage) {
			t.Errorf("the help leaves out %s", cmd.Name)
		}
		all += help(app, []string{cmd.Name}, true)
		for _, sub := range cmd.Subcommands {
			all += help(app, []string{cmd.Name, sub.Name}, true)
		}
	}
	for line := range strings.SplitSeq(all, "\n") {
		if runewidth.StringWidth(line) > helpWidth {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestFoldKeepsCommandsWhole(t *testing.T) {
	got := strings.Join(fold("to fix  it, run `skillpm install --locked`, or wait", 12), "|")
	if want := "to fix  it,|run|`skillpm install --locked`,|or wait"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
