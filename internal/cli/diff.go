package cli

import (
	"cmp"
	"path"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/skill"
)

func (s *session) diffCommand() *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "show your edits to installed skills, or what update would bring",
		ArgsUsage: "[NAME...]",
		Description: `Files that you added or deleted are only named. An added one may hold secrets.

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
	return s.withWorkspace(c, ops.Read, func(w *ops.Workspace) error {
		var items []diffItem
		show := func(name string, before skill.Files, edits install.Edits) error {
			dir := path.Join(w.Manifest.Dir, name)
			changes, err := patch.Changes(before, edits.Edited)
			if err != nil {
				return err
			}
			text, err := patch.Preview(dir, before, edits.Edited)
			for _, f := range edits.Added {
				changes = append(changes, patch.Change{Path: f.Path, Kind: patch.Added})
				text += "Only in " + printable.Line(dir+": "+f.Path) + "\n"
			}
			for _, name := range edits.Deleted {
				changes = append(changes, patch.Change{Path: name, Kind: patch.Deleted})
				text += "Deleted from " + printable.Line(dir+": "+name) + "\n"
			}
			items = append(items, diffItem{name, fileChanges(changes), text})
			setJSON(s.out, "skills", items)
			s.printDiff(text)
			return err
		}

		var err error
		if c.Bool("upstream") {
			var updates []ops.Updated
			updates, err = ops.PreviewUpdate(c.Context, w, ops.UpdateOptions{Names: s.skillNames(c, w), Latest: c.Bool("latest")})
			for i, item := range updateItems(updates) {
				s.out.Notef("%s %s", item.Name, item.versions())
				err = cmp.Or(show(item.Name, updates[i].Before, install.Edits{Edited: updates[i].After}), err)
			}
		} else {
			var all []ops.LocalEdits
			all, err = ops.Diff(c.Context, w, s.skillNames(c, w))
			for _, edits := range all {
				err = cmp.Or(show(edits.Name, edits.Installed, edits.Edits), err)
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
