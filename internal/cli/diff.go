package cli

import (
	"cmp"
	"path"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/skill"
)

func (s *session) diffCommand() *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "show your edits to installed skills, or what update would bring",
		ArgsUsage: "[NAME...]",
		Description: `Files that you added are named but not shown, since they may hold secrets.

   skillpm diff brainstorming
   skillpm diff --upstream`,
		Flags:  []cli.Flag{switchFlag("upstream", "show what update would change"), latestFlag(), offlineFlag()},
		Action: s.diff,
	}
}

type diffItem struct {
	Name  string       `json:"name"`
	Files []fileChange `json:"files"`
	Diff  string       `json:"diff"`
}

func (s *session) diff(c *cli.Context) error {
	if c.Bool("latest") && !c.Bool("upstream") {
		return usagef(c, "--latest goes with --upstream")
	}
	return s.withProject(c, project.Read, func(p *project.Project) error {
		var items []diffItem
		show := func(name string, before, after, added skill.Files) error {
			dir := path.Join(p.Manifest.Dir, name)
			changes, err := patch.Changes(before, after)
			if err != nil {
				return err
			}
			text, err := patch.Preview(dir, before, after)
			for _, f := range added {
				changes = append(changes, patch.Change{Path: f.Path, Kind: patch.Added})
				text += "Only in " + printable.Line(dir+": "+f.Path) + "\n"
			}
			items = append(items, diffItem{name, fileChanges(changes), text})
			setJSON(s.out, "skills", items)
			s.printDiff(text)
			return err
		}

		var err error
		if c.Bool("upstream") {
			var updates []project.Update
			updates, err = p.Preview(c.Context, s.skillNames(c, p), c.Bool("latest"))
			for i, item := range updateItems(updates) {
				s.out.Notef("%s %s", item.Name, item.versions())
				err = cmp.Or(show(item.Name, updates[i].Before, updates[i].After, nil), err)
			}
		} else {
			var all []project.LocalEdits
			all, err = p.Diff(c.Context, s.skillNames(c, p))
			for _, edits := range all {
				err = cmp.Or(show(edits.Name, edits.Installed, edits.Edited, edits.Added), err)
			}
		}
		if len(items) == 0 && err == nil {
			s.out.Notef("There are no differences.")
		}
		return err
	})
}

func (s *session) printDiff(text string) {
	if !s.out.stdout.colour {
		s.out.Text(text)
		return
	}
	styles := map[byte]style{'+': green, '-': red, '@': cyan, 'd': bold}
	for line := range strings.Lines(printable.Text(text)) {
		s.out.Line(span{styles[line[0]], strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")})
	}
}
