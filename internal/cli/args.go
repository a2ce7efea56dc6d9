package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/text/suggest"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A commandLine is the command, its flags under their main names, and its arguments.
type commandLine struct{ path, flags, operands []string }

func (l *commandLine) has(flag string) bool { return slices.Contains(l.flags, "--"+flag) }

// normalize sorts args into their parts. urfave/cli needs this: it reads a flag
// that follows an argument as another argument, and refuses a flag that is
// spelled two ways.
func normalize(app *cli.App, args []string) (*commandLine, error) {
	var path, flags, operands []string
	commands, known := app.Commands, append(commonFlags(), cli.VersionFlag, cli.HelpFlag)
	helpHint := func() string {
		return "see `" + strings.Join(slices.Concat([]string{app.Name}, path, []string{"--help"}), " ") + "`"
	}
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			operands = append(operands, args[i+1:]...)
			i = len(args)
		case len(arg) > 1 && arg[0] == '-':
			name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
			flag := findFlag(known, name)
			isCommand := func(word string) bool { return findCommand(commands, word) != nil }
			// A command's own flag may come before it, so the command is read first.
			if ahead := slices.IndexFunc(args[i:], isCommand); flag == nil && ahead > 0 {
				args = slices.Concat(args[:i], args[i+ahead:][:1], args[i:i+ahead], args[i+ahead+1:])
				i--
				continue
			}
			onlyJSON := flag == nil && name == "format"
			if onlyJSON {
				flag = &cli.StringFlag{Name: name}
			}
			if flag == nil {
				return nil, unknownFlag(name, flagNames(known), helpHint())
			}
			if takesValue(flag) && !hasValue {
				i++
				if i == len(args) {
					return nil, diag.New(diag.Usage, "%s needs a value", arg).WithHint("%s", helpHint())
				}
				value, hasValue = args[i], true
			}
			switch spelled := "--" + flag.Names()[0]; {
			case name == "format" && value == "json":
				flags = append(flags, "--json")
			case onlyJSON:
				return nil, diag.New(diag.Usage, "unknown format %q: this command prints text, or json", value).WithHint("%s", helpHint())
			case hasValue:
				flags = append(flags, spelled+"="+value)
				// As in `npx skills`, names run on to the next flag or source.
				for ; (spelled == "--skill" || spelled == "--agent") && i+1 < len(args) && isName(args[i+1]); i++ {
					flags = append(flags, spelled+"="+args[i+1])
				}
			default:
				flags = append(flags, spelled)
			}
		case len(commands) == 0:
			operands = append(operands, arg)
		case arg == "help":
			flags = append(flags, "--help")
		default:
			cmd := findCommand(commands, arg)
			if hint, ok := elsewhere[strings.Join(append(path, arg), " ")]; ok && cmd == nil {
				return nil, diag.New(diag.Usage, "unknown command %s", arg).WithHint("%s", hint)
			} else if cmd == nil {
				return nil, unknown("command", arg, commandNames(commands), helpHint())
			}
			path, commands, known = append(path, cmd.Name), cmd.Subcommands, slices.Concat(cmd.Flags, commonFlags(), []cli.Flag{cli.HelpFlag})
		}
	}
	line := &commandLine{path, flags, operands}
	if len(commands) > 0 && len(path) > 0 && !line.has("help") && !line.has("version") {
		return nil, diag.New(diag.Usage, "%s needs one of: %s", path[0], join(commandNames(commands))).WithHint("%s", helpHint())
	}
	return line, nil
}

// elsewhere has a hint for each command that users know from other tools.
var elsewhere = map[string]string{
	"check":                "`skillpm outdated` looks for newer versions, and `skillpm verify` checks the files",
	"doctor":               "`skillpm verify` checks the project, and `skillpm lint` checks the skills",
	"sync":                 "`skillpm install` makes the files match the lock",
	"experimental_install": "`skillpm install` makes the files match the lock",
	"publish":              "push the skill to a git repository, or see `skillpm pack --help`",
	"version":              "run `skillpm --version`",
	"hook uninstall":       "delete skillpm's marked block from git's pre-commit hook",
	"hook remove":          "delete skillpm's marked block from git's pre-commit hook",
}

// isName reports whether word is neither a flag nor meant as a source.
func isName(word string) bool {
	return word != "" && word[0] != '-' && !strings.ContainsAny(word, `/\:.~@#`) || slices.Contains(manifest.AgentNames(), word)
}

// asksForJSON reports whether args has --json. It runs before parsing, so that
// a usage error can be printed as JSON too.
func asksForJSON(args []string) bool {
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if arg == "--json" || arg == "--json=true" || arg == "--format=json" || arg == "json" && i > 0 && args[i-1] == "--format" {
			return true
		}
	}
	return false
}

func findCommand(commands []*cli.Command, name string) *cli.Command {
	return (&cli.Command{Subcommands: commands}).Command(name)
}

func findFlag(flags []cli.Flag, name string) cli.Flag {
	for _, f := range flags {
		if slices.Contains(f.Names(), name) {
			return f
		}
	}
	return nil
}

func takesValue(f cli.Flag) bool {
	doc, ok := f.(cli.DocGenerationFlag)
	return ok && doc.TakesValue()
}

func flagNames(flags []cli.Flag) []string {
	var names []string
	for _, f := range flags {
		names = append(names, "--"+f.Names()[0])
	}
	return names
}

func commandNames(commands []*cli.Command) []string {
	var names []string
	for _, c := range commands {
		names = append(names, c.Name)
	}
	return names
}

func unknownFlag(name string, known []string, helpHint string) error {
	if len(name) == 1 {
		return unknown("flag", "-"+name, nil, helpHint)
	}
	if strings.Contains(name, "lockfile") && slices.Contains(known, "--write-lock") { // as in pnpm and Yarn
		helpHint = "--locked fails if the lock is stale, and --write-lock updates it"
	}
	return unknown("flag", "--"+name, known, helpHint)
}

func unknown(noun, typed string, known []string, helpHint string) error {
	err := diag.New(diag.Usage, "unknown %s %s", noun, typed)
	if near, ok := suggest.Closest(typed, known); ok {
		return err.WithHint("did you mean %s?", near)
	}
	return err.WithHint("%s", helpHint)
}
