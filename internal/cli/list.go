package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
)

type listFormat string

const listCycloneDX listFormat = "cyclonedx"

var listFormats = []listFormat{"text", "json", listCycloneDX}

func (s *session) listCommand() *cli.Command {
	return &cli.Command{
		Name:    "list",
		Aliases: []string{"ls"},
		Usage:   "show each skill's version, source, token cost and state",
		Description: `TOKENS is what a skill's name and description cost, which an agent holds in
every request unless the skill is on demand, plus what its body costs when used.

   skillpm list
   skillpm list --json
   skillpm list --format cyclonedx > skills.cdx.json
   skillpm list --agents`,
		Flags: []cli.Flag{
			switchFlag("agents", "show the agents that skillpm knows, and their folders"),
			&cli.StringFlag{Name: "format", Usage: "`FORMAT` is text, json, or cyclonedx for an SBOM of the lock", DefaultText: "text"},
		},
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 0, 0); err != nil {
				return err
			}
			switch format, err := formatOf(c, listFormats); {
			case err != nil:
				return err
			case format == listCycloneDX && c.Bool("agents"):
				return usagef(c, "--agents and --format %s cannot be used together", format)
			case format == listCycloneDX:
				return s.printSBOM(c)
			case c.Bool("agents"):
				s.printAgents()
				return nil
			}
			return s.withWorkspace(c, ops.Read, func(w *ops.Workspace) error {
				items, usage, err := ops.List(c.Context, w)
				if err == nil {
					s.printList(items, usage)
				}
				return err
			})
		},
	}
}

func (s *session) printList(items []ops.Listed, usage ops.TokenUsage) {
	setJSON(s.out, "skills", items)
	setJSON(s.out, "bill", usage)
	if len(items) == 0 {
		s.out.Notef("There are no skills here yet.")
		s.out.Hintf("add one with `skillpm add SOURCE`, or write one with `skillpm new NAME`")
		return
	}
	header := []string{"NAME", "VERSION", "SOURCE", "TOKENS", "STATE", ""}
	hasLicenses := slices.ContainsFunc(items, func(item ops.Listed) bool { return item.License != "" })
	var rows [][]string
	for _, item := range items {
		version := shortVersion(item.Version)
		if item.Declared != "" && item.Declared != version {
			version = strings.TrimSpace(version + " (says " + item.Declared + ")")
		}
		if len(item.RequiredBy) > 0 {
			header[5] = "REQUIRED BY"
		}
		source := "-"
		if item.Source != "" {
			source = string(item.Source.Short())
		}
		state := string(item.State)
		if len(item.Agents) > 0 && item.State != ops.Disabled {
			state += " (only " + join(item.Agents) + ")"
		}
		if item.Load != "" {
			state += " (on demand)"
		}
		tokens := number(item.Tokens.Metadata) + " + " + number(item.Tokens.Body)
		rows = append(rows, []string{item.Name, cmp.Or(version, "-"), source, tokens, state, join(item.RequiredBy)})
	}
	if hasLicenses {
		header = slices.Insert(header, 5, "LICENCE")
		for i, item := range items {
			label := "-" // not "none": an earlier release recorded no licences
			if item.License != "" {
				label = item.License.Label()
			}
			rows[i] = slices.Insert(rows[i], 5, label)
		}
	}
	s.out.Table(header, rows)
	s.out.Linef("")
	s.out.Linef("In every request: %s tokens for %s.", number(usage.Resident), count(usage.ResidentSkills, "resident skill"))
	if usage.OnDemandSkills > 0 {
		s.out.Linef("On demand: %s, for %s more tokens in every request.", count(usage.OnDemandSkills, "skill"), number(usage.OnDemand))
	}
}
