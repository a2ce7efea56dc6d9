package cli

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

type updateFormat string

const (
	updateText     updateFormat = "text"
	updateMarkdown updateFormat = "md"
	updateJSON     updateFormat = "json"
)

var updateFormats = []updateFormat{updateText, updateMarkdown, updateJSON}

func (s *session) updateCommand() *cli.Command {
	return &cli.Command{
		Name:      "update",
		Aliases:   []string{"upgrade"},
		Usage:     "move skills to the newest versions that their ranges allow",
		ArgsUsage: "[NAME...]",
		Description: `Moves the named skills, or all, and only what must move along with them. A
patch is carried onto the new version. A skill that cannot move stays as it is,
and the others go ahead. A lock entry that does not match its source is made
again. Read the new text first with diff --upstream. NAME@RANGE or GLOB@RANGE
replaces the range or the ref in skills.json.
` + selectorHelp + `

   skillpm update
   skillpm update brainstorming --latest
   skillpm update brainstorming@^5
   skillpm update --format md > pull-request.md`,
		Flags: changeFlags(
			latestFlag(),
			&cli.StringFlag{Name: "format", Usage: "`FORMAT` is text, json, or md for a pull request's body", DefaultText: "text"},
		),
		Action: s.update,
	}
}

func latestFlag() cli.Flag {
	return switchFlag("latest", "move the ranges too, to the highest releases")
}

func (s *session) update(c *cli.Context) error {
	format, err := formatOf(c, updateFormats)
	if err != nil {
		return err
	}
	if format == updateMarkdown {
		return s.updateAsPullRequest(c)
	}
	return s.withWorkspace(c, ops.Write, func(w *ops.Workspace) error {
		result, updates, err := ops.Update(c.Context, w, s.updateOptions(c, w))
		if result == nil {
			return err
		}
		if setJSON(s.out, "approvals", result.Approvals); !result.Applied {
			return err
		}
		items := updateItems(updates)
		setJSON(s.out, "skills", items)
		s.setSkipped(result.Skipped)
		for _, item := range items {
			s.out.Line(span{bold, item.Name}, span{plain, " " + item.versions()})
			for _, f := range item.Files {
				s.out.Linef("  %-9s %s", f.Kind, f.Path)
			}
			if item.From == "" {
				s.out.Linef("  %-9s %s", "from", item.NewSource)
			} else if item.NewSource != "" {
				s.out.Line(span{yellow, fmt.Sprintf("  %-9s %s", "now from", item.NewSource)})
			}
			s.out.Linef("  %-9s %s", "tokens", item.tokenChange())
			if text, changed := item.licenseChange(); changed || item.From == "" && text != "" {
				s.out.Line(span{warnIf(changed), fmt.Sprintf("  %-9s %s", "licence", text)})
			}
			if len(item.Gained) > 0 {
				s.out.Line(span{yellow, fmt.Sprintf("  %-9s %s", "gains", join(item.Gained))})
			}
		}
		if len(items) > 0 || err == nil {
			s.summarize(c, result, len(items) > 0)
		}
		return err
	})
}

func (s *session) updateOptions(c *cli.Context, w *ops.Workspace) ops.UpdateOptions {
	return ops.UpdateOptions{Options: changeOptions(c), Names: s.skillNames(c, w), Latest: c.Bool("latest")}
}

// updateAsPullRequest updates each project, and then prints one body for them all.
// It prints none if every project fails.
func (s *session) updateAsPullRequest(c *cli.Context) error {
	var pr pullRequest
	isApplied := false
	err := s.withWorkspace(c, ops.Write, func(w *ops.Workspace) error {
		var before map[string]lockfile.Preset
		if lock, err := w.Lock(c.Context); err == nil { // Update reports the error
			before = maps.Clone(lock.Presets)
		}
		result, updates, err := ops.Update(c.Context, w, s.updateOptions(c, w))
		if result == nil || !result.Applied {
			pr.addFailure(s.out.project, "Nothing is updated", err)
			return err
		}
		isApplied = true
		if result.Backup != "" {
			s.out.Notef("Moved the files that were in the way to %s.", result.Backup)
		}
		if failure := pr.addUpdates(c.Context, s.out.project, w, before, updates); failure != nil {
			pr.addFailure(s.out.project, "Not every update is described", failure)
			err = cmp.Or(err, failure)
		}
		for _, sk := range result.Skipped {
			pr.add(s.out.project, section{title: codeSpan(sk.Name) + " is behind upstream", facts: []string{codeSpan(sk.Err.Error())}})
		}
		return err
	})
	if isApplied && (err == nil || len(pr.sections)+pr.sameFiles > 0) {
		s.out.Text(pr.String())
	}
	return err
}

type updateItem struct {
	Name         string             `json:"name"`
	From         string             `json:"from,omitempty"`
	To           string             `json:"to,omitempty"`
	NewSource    string             `json:"newSource,omitempty"` // with its path, if either is new
	Files        []fileChange       `json:"files"`
	TokensBefore skill.Tokens       `json:"tokensBefore"`
	Tokens       skill.Tokens       `json:"tokens"`
	Gained       []skill.Capability `json:"capabilitiesGained,omitempty"`

	LicenseBefore license.Expression `json:"licenseBefore,omitempty"`
	License       license.Expression `json:"license,omitempty"`
	Deprecated    *skill.Deprecation `json:"deprecated,omitempty"`
}

type fileChange struct {
	Path string     `json:"path"`
	Kind patch.Kind `json:"kind"`
}

func updateItems(updates []ops.Updated) []updateItem {
	var items []updateItem
	for _, u := range updates {
		item := updateItem{Name: u.Name, Files: fileChanges(u.Changes), Gained: u.Gained(), Deprecated: u.Deprecated}
		if u.Old != nil {
			item.From, item.TokensBefore = cmp.Or(u.Old.Version, ops.LocalVersion), u.Old.Tokens
			item.LicenseBefore = license.Expression(u.Old.License)
		}
		if u.New != nil {
			item.To, item.Tokens = cmp.Or(u.New.Version, ops.LocalVersion), u.New.Tokens
			item.License = license.Expression(u.New.License)
		}
		if u.New != nil && (u.Old == nil || !u.Old.IsAt(u.New.Source, u.New.Path)) {
			item.NewSource = manifest.Source{Location: u.New.Source.Short(), Path: u.New.Path}.String()
		}
		items = append(items, item)
	}
	return items
}

func fileChanges(changes []patch.Change) []fileChange {
	files := []fileChange{}
	for _, c := range changes {
		files = append(files, fileChange(c))
	}
	return files
}

func (u updateItem) versions() string {
	switch {
	case u.From == "":
		return shortVersion(u.To) + " (added)"
	case u.To == "":
		return shortVersion(u.From) + " (removed)"
	}
	return shortVersion(u.From) + " -> " + shortVersion(u.To)
}

func (u updateItem) tokenChange() string {
	before, after := u.TokensBefore.Metadata+u.TokensBefore.Body, u.Tokens.Metadata+u.Tokens.Body
	return fmt.Sprintf("%s -> %s (%+d)", number(before), number(after), after-before)
}

// licenseChange describes the new version's licence, and reports whether it is
// another than before. The text is empty if there is nothing to say.
func (u updateItem) licenseChange() (text string, changed bool) {
	switch {
	case u.To == "" || u.License+u.LicenseBefore == "":
		return "", false
	case u.From == "" || u.License == u.LicenseBefore:
		return u.License.Label(), false
	case u.LicenseBefore == "":
		return "none recorded -> " + u.License.Label(), true
	}
	return u.LicenseBefore.Label() + " -> " + u.License.Label() + " (changed)", true
}
