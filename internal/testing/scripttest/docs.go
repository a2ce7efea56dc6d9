package scripttest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/skillpm/skillpm/pkg/skill"
)

func schema(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, len(args) == 2, "schema SCHEMA FILE")
	compiled, err := jsonschema.NewCompiler().Compile(ts.MkAbs(args[0]))
	ts.Check(err)
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(ts.ReadFile(args[1])))
	ts.Check(err)
	err = compiled.Validate(document)
	expect(ts, neg, err == nil, fmt.Sprint("validation gives: ", err))
}

// A shownCommand is a line of a document that runs skillpm, or a block that shows a file.
type shownCommand struct {
	line   string
	file   string   // from the block's title="FILE"
	output []string // or the file's lines; nil unless the document shows it
}

// runShown runs the skillpm commands of a document, or of one of its sections.
func runShown(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && (len(args) == 1 || len(args) == 2), "shown FILE [HEADING]")
	text := ts.ReadFile(args[0])
	if len(args) == 2 {
		sections := skill.Sections(text)
		at := slices.IndexFunc(sections, func(s skill.Section) bool { return s.Title == args[1] })
		expect(ts, false, at >= 0, "there is no such heading")
		text = sections[at].Text
	}
	commands := shownCommands(text)
	expect(ts, false, len(commands) > 0, "it shows no command")
	for _, c := range commands {
		want := strings.Join(c.output, "")
		if c.file != "" {
			ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(c.file)), 0o750))
			ts.Check(os.WriteFile(ts.MkAbs(c.file), []byte(want), 0o600))
			continue
		}
		ts.Logf("$ %s", c.line)
		err := ts.Exec("sh", "-c", "exec 2>&1; "+c.line)
		expect(ts, strings.Contains("\n"+want, "\nerror: "), err == nil, fmt.Sprint("the command gives: ", err))
		if c.output != nil && ts.ReadFile("stdout") != want {
			ts.Fatalf("the document shows other output:\n%s", want)
		}
	}
}

// shownCommands finds commands in fenced blocks: bare, as items of YAML, or
// after a prompt and followed by their output.
func shownCommands(markdown string) []shownCommand {
	var commands []shownCommand
	var inFence, afterPrompt bool
	for line := range strings.Lines(markdown) {
		command, prompted := strings.CutPrefix(strings.TrimSpace(line), "$ ")
		command = strings.TrimPrefix(strings.TrimPrefix(command, "- "), "run: ")
		command = strings.Replace(command, "go run . ", "skillpm ", 1)
		switch {
		case strings.HasPrefix(line, "```"):
			_, title, isFile := strings.Cut(strings.TrimSpace(line), ` title="`)
			if inFence, afterPrompt = !inFence, isFile; isFile {
				commands = append(commands, shownCommand{file: strings.TrimSuffix(title, `"`)})
			}
		case inFence && strings.HasPrefix(command, "skillpm ") && (prompted || !afterPrompt):
			commands, afterPrompt = append(commands, shownCommand{line: command}), prompted
		case prompted:
			afterPrompt = false
		case afterPrompt:
			last := &commands[len(commands)-1]
			last.output = append(last.output, line)
		}
	}
	return commands
}
