package cli

import (
	"strings"

	"github.com/urfave/cli/v2"
)

// urfave/cli aligns what follows a tab.
const (
	appHelp = `{{.Name}} is {{.Usage}}.

Usage: {{.HelpName}} COMMAND [FLAG...] [ARGUMENT...]
{{$group := ""}}{{range .VisibleCommands}}{{if ne .Category $group}}{{$group = .Category}}
{{$group}}:
{{end}}   {{printf "%-10s" .Name}}  {{.Usage}}
{{end}}
Flags:{{range .VisibleFlags}}
   {{.}}{{end}}

Start with ` + "`skillpm search QUERY`" + ` or ` + "`skillpm add owner/repo`" + `.
For examples, see ` + "`skillpm COMMAND --help`" + `.
`

	commandHelp = `{{.HelpName}}: {{.Usage}}

Usage: {{.HelpName}}{{if .VisibleCommands}} COMMAND{{end}} [FLAG...]{{with .ArgsUsage}} {{.}}{{end}}
{{with .Aliases}}Also:  {{join . ", "}}
{{end}}{{with .Description}}
{{.}}
{{end}}{{with .VisibleCommands}}
Commands:{{range .}}
   {{.Name}}	{{.Usage}}{{end}}
{{end}}
Flags:{{range .VisibleFlags}}
   {{.}}{{end}}
`
)

// useOwnHelp installs our help templates and --version, which urfave/cli keeps in package
// variables.
func useOwnHelp() {
	cli.AppHelpTemplate, cli.CommandHelpTemplate, cli.SubcommandHelpTemplate = appHelp, commandHelp, commandHelp
	cli.FlagStringer = describeFlag
	cli.VersionFlag = switchFlag("version", "print the version", "V")
}

// describeFlag takes the name of a flag's value from backquotes in its usage.
func describeFlag(f cli.Flag) string {
	doc := f.(cli.DocGenerationFlag)
	spelling := "    --" + f.Names()[0]
	for _, alias := range f.Names()[1:] {
		if len(alias) == 1 {
			spelling = "-" + alias + ", " + strings.TrimSpace(spelling)
		} else {
			spelling += ", --" + alias
		}
	}
	usage := doc.GetUsage()
	if parts := strings.Split(usage, "`"); doc.TakesValue() && len(parts) >= 3 {
		spelling, usage = spelling+" "+parts[1], strings.Replace(usage, "`", "", 2)
	}
	if value := doc.GetDefaultText(); doc.TakesValue() && value != "" {
		usage += " (default: " + value + ")"
	}
	return spelling + "\t" + usage
}

// group lists commands under a heading in the help.
func group(heading string, commands ...*cli.Command) []*cli.Command {
	for _, c := range commands {
		c.Category = heading
	}
	return commands
}
