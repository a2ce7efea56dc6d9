package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/mattn/go-runewidth"
	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/lint"
)

func (s *session) infoCommand() *cli.Command {
	return &cli.Command{
		Name:      "info",
		Usage:     "describe a skill on one screen, before or after installing it",
		ArgsUsage: "NAME | SOURCE@NAME",
		Description: `Shows its versions, last change, licence, files, tokens, capabilities, lint
findings and requirements. A source is written as for add. Nothing is installed.

   skillpm info anthropics/skills@mcp-builder
   skillpm info obra/superpowers@brainstorming@^4
   skillpm info mcp-builder --offline`,
		Flags: []cli.Flag{offlineFlag()},
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 1, 1); err != nil {
				return err
			}
			return s.withWorkspace(c, ops.Peek, func(w *ops.Workspace) error {
				facts, err := ops.Info(c.Context, w, s.skillNames(c, w)[0])
				if err != nil {
					return err
				}
				setJSON(s.out, "skills", []ops.Facts{facts})
				for _, line := range factLines(abridged(facts), s.out.stdout.width) {
					s.out.Line(line...)
				}
				if facts.Add != "" {
					s.out.Linef("")
					s.out.Linef("%s", s.out.scoped(fmt.Sprintf("Read it with `skillpm show %s`.", diag.Quote(facts.Add))))
					s.out.Linef("%s", s.out.scoped(fmt.Sprintf("Add it with `skillpm add %s`.", diag.Quote(facts.Add))))
				}
				return nil
			})
		},
	}
}

// abridged cuts a description that would push the other facts off the screen.
func abridged(f ops.Facts) ops.Facts {
	const most = 360 // five lines of 80 columns
	f.Description = runewidth.Truncate(oneLine(f.Description), most, "…")
	return f
}

// A fact is one labelled line of the screen. It is left out if it has no text.
type fact struct {
	label string
	style style
	text  string
}

// factLines lays out f in lines of at most width columns. A width of 0 is no limit.
func factLines(f ops.Facts, width int) [][]span {
	const labelWidth = len("capabilities") + 2
	lines := [][]span{{{bold, f.Name}, {plain, strings.TrimRight(" "+shortVersion(f.Version), " ")}}}
	for _, text := range wrapped(f.Description, width) {
		lines = append(lines, []span{{plain, text}})
	}
	lines = append(lines, nil)
	for _, row := range factRows(f) {
		for _, text := range wrapped(row.text, width-labelWidth) {
			lines = append(lines, []span{{dim, fmt.Sprintf("%-*s", labelWidth, row.label)}, {row.style, text}})
			row.label = ""
		}
	}
	return lines
}

// wrapped breaks text into lines. It escapes the text first, since that widens it.
func wrapped(text string, width int) []string {
	if text = printable.Line(strings.Join(strings.Fields(text), " ")); text == "" {
		return nil
	}
	return strings.Split(ansi.Wrap(text, width, ""), "\n")
}

func factRows(f ops.Facts) []fact {
	var rows []fact
	if f.Deprecated != nil {
		rows = append(rows, fact{"deprecated", yellow, cmp.Or(f.Deprecated.String(), "yes")})
	}
	from := "your own skill"
	if f.Source != "" {
		from = placeOf(f.Source, f.Path, "")
	}
	var paths []string
	for _, file := range f.Files {
		paths = append(paths, file.Path)
	}
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	rows = append(rows,
		fact{"source", plain, from},
		fact{"preset", plain, f.Preset},
		fact{"folder", plain, f.Folder},
		fact{"dev", yellow, f.Dev},
		fact{"versions", plain, describeVersions(f)},
		fact{"last change", plain, describeDate(f.Changed)},
		fact{"licence", warnIf(f.License == license.Proprietary || f.License == license.Unidentified), f.License.Label()},
		fact{"files", plain, fmt.Sprintf("%s, %s: %s", number(len(f.Files)), byteSize(f.Size), diag.Abridge(paths, 6))},
		fact{"tokens", plain, fmt.Sprintf("%s always in context, %s more when used", number(f.Tokens.Metadata), number(f.Tokens.Body))},
		fact{"capabilities", warnIf(len(f.Capabilities) > 0), cmp.Or(join(f.Capabilities), "none")},
	)
	rows = append(rows, findingFacts(f.Findings, cmp.Or(f.Add, f.Name))...)
	return append(rows,
		fact{"requires", plain, cmp.Or(diag.Abridge(f.Requires, 10), "nothing")},
		fact{"required by", plain, diag.Abridge(f.RequiredBy, 10)},
	)
}

func warnIf(notable bool) style {
	if notable {
		return yellow
	}
	return plain
}

func describeVersions(f ops.Facts) string {
	text := diag.Abridge(f.Versions, 6)
	if f.Declared != "" && f.Declared != f.Version {
		text = strings.TrimPrefix(text+"; its frontmatter says "+f.Declared, "; ")
	}
	return text
}

func describeDate(d *ops.Dated) string {
	if d == nil {
		return ""
	}
	date, commit := d.Date.Format(time.DateOnly), d.Commit[:min(len(d.Commit), 7)]
	switch d.Of {
	case ops.OfSkill:
		return fmt.Sprintf("%s (%s, the last commit to change its folder)", date, commit)
	case ops.OfRevision:
		return fmt.Sprintf("%s or earlier (the date of its commit, %s)", date, commit)
	default:
		return date + " (its newest file on this machine)"
	}
}

// findingFacts counts the findings, and shows the first few, errors first. name is
// what lint takes for the skill.
func findingFacts(findings []lint.Finding, name string) []fact {
	const most = 3
	if len(findings) == 0 {
		return []fact{{"lint", plain, "no problems"}}
	}
	isError := func(f lint.Finding) bool { return f.Severity == lint.Error }
	warnings := slices.DeleteFunc(slices.Clone(findings), isError)
	errors := slices.DeleteFunc(slices.Clone(findings), func(f lint.Finding) bool { return !isError(f) })
	summary := count(len(errors), "error") + " and " + count(len(warnings), "warning")
	if len(findings) > most {
		summary += "; see all with `skillpm lint " + diag.Quote(name) + "`"
	}
	rows := []fact{{"lint", warnIf(len(errors) > 0), summary}}
	for _, f := range slices.Concat(errors, warnings)[:min(most, len(findings))] {
		rows = append(rows, fact{"", plain, fmt.Sprintf("%s:%d: %s [%s]", f.File, f.Line, runewidth.Truncate(f.Message, 90, "…"), f.Rule)})
	}
	return rows
}

func byteSize(n int64) string {
	switch {
	case n < 1000:
		return count(int(n), "byte")
	case n < 1e6:
		return fmt.Sprintf("%.0f kB", float64(n)/1e3)
	}
	return megabytes(n)
}
