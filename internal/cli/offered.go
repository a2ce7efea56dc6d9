package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/plugin"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

type offeredItem struct {
	Name        string          `json:"name"`
	Path        string          `json:"path"`
	Description string          `json:"description"`
	Tokens      skill.Tokens    `json:"tokens"`
	Problem     string          `json:"problem,omitempty"`
	Plugins     []string        `json:"plugins,omitempty"`
	NotOffered  source.Withheld `json:"notOffered,omitempty"`
}

type pluginItem struct {
	Name         string            `json:"name"`
	Description  string            `json:"description"`
	Source       manifest.Location `json:"source,omitempty"`
	Ref          string            `json:"ref,omitempty"`
	Path         string            `json:"path,omitempty"`
	NotInstalled []plugin.Part     `json:"notInstalled,omitempty"`
	Problem      string            `json:"problem,omitempty"`
}

func offeredItems(ctx context.Context, skills []source.Skill) []offeredItem {
	items := make([]offeredItem, len(skills))
	parallel.For(ctx, len(skills), func(i int) {
		sk := skills[i]
		items[i] = offeredItem{Name: sk.Label(), Path: sk.Path, Description: sk.Doc.Description}
		if sk.Err != nil {
			items[i].Problem = sk.Err.Error()
		} else {
			items[i].Tokens = sk.Doc.Tokens()
		}
	})
	return items
}

// printChoices prints the start of what the user must choose from. Nobody asked
// for this list, and a whole one can fill an agent's context.
func (s *session) printChoices(c *cli.Context, offering ops.Offering) {
	const most = 50
	if unlisted := len(offering.Skills) - most; unlisted > 0 {
		offering = ops.Offering{Skills: offering.Skills[:most]}
		setJSON(s.out, "unlisted", unlisted)
		defer s.out.Linef("… and %s more; --list shows them all.", number(unlisted))
	}
	s.printOffered(c, offering)
}

// printOffered prints the skills of each plugin, then the other skills, and then
// the plugins that have no skills here.
func (s *session) printOffered(c *cli.Context, offering ops.Offering) {
	if len(offering.Skills)+len(offering.Plugins) == 0 {
		return
	}
	var skills []source.Skill
	for _, sk := range offering.Skills {
		skills = append(skills, sk.Skill)
	}
	items := offeredItems(c.Context, skills)
	byPlugin := map[string][]offeredItem{}
	for i, sk := range offering.Skills {
		items[i].Plugins, items[i].NotOffered = sk.Plugins, sk.Withheld
		for _, name := range sk.Plugins {
			byPlugin[name] = append(byPlugin[name], items[i])
		}
	}
	setJSON(s.out, "skills", items)
	if len(offering.Plugins) == 0 {
		s.printSkillTable(items)
		return
	}

	sections := 0
	heading := func(text string) {
		if sections++; sections > 1 {
			s.out.Line()
		}
		s.out.Line(span{cyan, text})
	}
	var plugins []pluginItem
	var elsewhere [][]string
	for _, p := range offering.Plugins {
		item := pluginItem{Name: p.Name, Description: p.Description, Source: p.Repository, Ref: p.Ref, Path: p.Dir, NotInstalled: p.OtherParts}
		if p.Err != nil {
			item.Problem = p.Err.Error()
		}
		plugins = append(plugins, item)
		switch group := byPlugin[p.Name]; {
		case len(group) > 0 && len(p.OtherParts) > 0:
			heading("Plugin " + p.Name + " (not installed: " + plugin.Join(p.OtherParts) + ")")
			s.printSkillTable(group)
		case len(group) > 0:
			heading("Plugin " + p.Name)
			s.printSkillTable(group)
		case p.Err != nil:
			elsewhere = append(elsewhere, []string{p.Name, "(unavailable)", oneLine(item.Problem)})
		default:
			elsewhere = append(elsewhere, []string{p.Name, cmp.Or(string(p.Repository), "(no skills)"), oneLine(p.Description)})
		}
	}
	setJSON(s.out, "plugins", plugins)
	if rest := slices.DeleteFunc(slices.Clone(items), func(item offeredItem) bool { return len(item.Plugins) > 0 }); len(rest) > 0 {
		heading("In no plugin")
		s.printSkillTable(rest)
	}
	if len(elsewhere) > 0 {
		heading("Other plugins (see the skills of one with --list --plugin NAME)")
		s.out.Table([]string{"PLUGIN", "SOURCE", "DESCRIPTION"}, elsewhere)
	}
}

func (s *session) printSkillTable(items []offeredItem) {
	var rows [][]string
	for _, item := range items {
		description := cmp.Or(item.Description, "("+item.Problem+")")
		if item.NotOffered != "" {
			description = "(" + string(item.NotOffered) + ") " + description
		}
		rows = append(rows, []string{item.Name, number(item.Tokens.Body), item.Path, oneLine(description)})
	}
	s.out.Table([]string{"NAME", "TOKENS", "PATH", "DESCRIPTION"}, rows)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
