package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// helpWidth is what the help fits in, on any terminal.
const helpWidth = 80

// basics is the group of commands that the short help describes. It only names the others.
const basics = "Start here"

// group lists commands under a heading in the help.
func group(heading string, commands ...*cli.Command) []*cli.Command {
	for _, c := range commands {
		c.Category = heading
	}
	return commands
}

// help returns the help of the command at path, or of the program if path is
// empty. Unless it is full, it only names what a first-time user can do without.
func help(app *cli.App, path []string, full bool) string {
	if len(path) == 0 {
		return appHelp(app, full)
	}
	cmd := &cli.Command{Subcommands: app.Commands}
	for _, name := range path {
		cmd = cmd.Command(name)
	}
	name := app.Name + " " + strings.Join(path, " ")
	usage := strings.TrimSpace("Usage: " + name + " [FLAG...] " + cmd.ArgsUsage)
	if len(cmd.Subcommands) > 0 {
		usage = "Usage: " + name + " COMMAND [FLAG...]"
	}
	if len(cmd.Aliases) > 0 {
		usage += "\nAlso:  " + join(cmd.Aliases)
	}
	own := slices.DeleteFunc(cmd.VisibleFlags(), func(f cli.Flag) bool { return findFlag(commonFlags(), f.Names()[0]) != nil })
	return paragraphs(hang(name+": ", cmd.Usage), usage, cmd.Description,
		helpTable("Commands", commandRows(cmd.Subcommands)), helpTable("Flags", flagRows(own)), commonHelp(full))
}

func appHelp(app *cli.App, full bool) string {
	parts := []string{app.Name + " is " + app.Usage + ".", "Usage: " + app.Name + " COMMAND [FLAG...] [ARGUMENT...]"}
	var named []helpRow
	for rest := app.Commands; len(rest) > 0; {
		heading := rest[0].Category
		members := slices.DeleteFunc(slices.Clone(rest), func(c *cli.Command) bool { return c.Category != heading })
		if rest = rest[len(members):]; full || heading == basics {
			parts = append(parts, helpTable(heading, commandRows(members)))
		} else {
			named = append(named, helpRow{heading, join(commandNames(members))})
		}
	}
	more := "For examples, see `skillpm COMMAND --help`."
	if !full {
		more += "\nFor a line on every command and shared flag, see `skillpm --help -v`."
	}
	return paragraphs(append(parts, helpTable("More commands", named), commonHelp(full)+"\n"+more)...)
}

func commonHelp(full bool) string {
	if full {
		return helpTable("Shared flags", flagRows(append(commonFlags(), cli.HelpFlag, cli.VersionFlag))) + "\n"
	}
	return "Shared flags: -C DIR, -g (personal skills), --json, --quiet, --verbose."
}

// paragraphs joins the parts that are not empty.
func paragraphs(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.TrimRight(strings.Join(parts, "\n\n"), "\n") + "\n"
}

type helpRow struct{ term, meaning string }

// helpTable aligns rows under a heading. It returns "" if there are none.
func helpTable(heading string, rows []helpRow) string {
	if len(rows) == 0 {
		return ""
	}
	widest := 0
	for _, row := range rows {
		widest = max(widest, len(row.term))
	}
	lines := []string{heading + ":"}
	for _, row := range rows {
		lines = append(lines, hang("   "+row.term+strings.Repeat(" ", widest-len(row.term)+2), row.meaning))
	}
	return strings.Join(lines, "\n")
}

// hang puts text after lead, and lines up its further lines under its first.
func hang(lead, text string) string {
	return lead + strings.Join(fold(text, helpWidth-len(lead)), "\n"+strings.Repeat(" ", len(lead)))
}

func commandRows(commands []*cli.Command) (rows []helpRow) {
	for _, c := range commands {
		term := c.Name
		if c.Category == basics {
			term = join(c.Names())
		}
		rows = append(rows, helpRow{term, c.Usage})
	}
	return rows
}

// flagRows takes the name of a flag's value from backquotes in its usage.
func flagRows(flags []cli.Flag) (rows []helpRow) {
	for _, f := range flags {
		doc := f.(cli.DocGenerationFlag)
		spelling, usage := "    --"+f.Names()[0], doc.GetUsage()
		var others []string
		for _, alias := range f.Names()[1:] {
			if len(alias) == 1 {
				spelling = "-" + alias + ", " + strings.TrimSpace(spelling)
			} else {
				others = append(others, "--"+alias)
			}
		}
		if parts := strings.Split(usage, "`"); doc.TakesValue() && len(parts) >= 3 {
			spelling, usage = spelling+" "+parts[1], strings.Replace(usage, "`", "", 2)
		}
		if value := doc.GetDefaultText(); doc.TakesValue() && value != "" {
			usage += " (default: " + value + ")"
		}
		if len(others) > 0 {
			usage += " (also " + join(others) + ")"
		}
		rows = append(rows, helpRow{spelling, usage})
	}
	return rows
}
