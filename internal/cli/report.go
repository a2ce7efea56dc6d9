package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/policy"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A changedItem is a skill in the JSON of a command that changes things.
type changedItem struct {
	Name         string             `json:"name"`
	Status       install.Outcome    `json:"status"`
	Version      string             `json:"version,omitempty"`
	Previous     string             `json:"previous,omitempty"`
	Source       manifest.Location  `json:"source,omitempty"`
	Commit       string             `json:"commit,omitempty"`
	Tokens       *skill.Tokens      `json:"tokens,omitempty"`
	Capabilities []skill.Capability `json:"capabilities,omitempty"`
	License      string             `json:"license,omitempty"`
	Deprecated   *skill.Deprecation `json:"deprecated,omitempty"`
}

// needsApproval is the status, in a dry run, of a skill that is not approved.
const needsApproval install.Outcome = "needs-approval"

// printResult says what a command changed: a line a skill, then a summary.
func (s *session) printResult(c *cli.Context, r *ops.Result) {
	var items []changedItem
	for _, sk := range r.Skills {
		item := changedItem{Name: sk.Name, Status: sk.Outcome}
		if e := sk.New; e != nil {
			item.Version, item.Source, item.Commit, item.Tokens, item.Capabilities = e.Version, e.Source, e.Commit, &e.Tokens, e.Capabilities
			item.License, item.Deprecated = e.License, sk.Deprecated
		}
		if slices.ContainsFunc(r.Approvals, func(a policy.Approval) bool { return a.Skill == sk.Name && !a.Approved }) {
			item.Status = needsApproval
		}
		if sk.Old != nil && sk.Old.Version != item.Version {
			item.Previous = sk.Old.Version
		}
		if !sk.Bystander || item.Status == needsApproval {
			items = append(items, item)
		}
	}
	setJSON(s.out, "skills", items)
	s.summarize(c, r, s.printChanges(r))
}

// printChanges prints a line for each skill that changed, and reports whether any did.
func (s *session) printChanges(r *ops.Result) bool {
	var marks []span
	var rows [][]string
	for _, sk := range r.Skills {
		if mark, row := describeChange(sk); row != nil {
			marks, rows = append(marks, mark), append(rows, row)
		}
	}
	if len(rows) > 0 {
		for i, line := range layOut(rows, max(s.out.stdout.width-len("+ "), 0)) {
			s.out.Line(marks[i], span{plain, line})
		}
	}
	return len(rows) > 0
}

// printRestored names the deleted files that came back.
func (s *session) printRestored(r *ops.Result) {
	for _, file := range r.Restored {
		s.out.Linef("  %-9s %s", "restored", file)
	}
}

func describeChange(sk ops.SkillResult) (mark span, row []string) {
	moved := sk.Old != nil && sk.New != nil && (sk.Old.Hash != sk.New.Hash || sk.Old.Version != sk.New.Version)
	switch {
	case sk.Outcome == install.Released:
		return span{red, "- "}, []string{sk.Name, "", "its files stay, as your own", ""}
	case sk.Outcome == install.Adopted:
		return span{green, "+ "}, []string{sk.Name, "", "your own skill", ""}
	case sk.New == nil && sk.Outcome != install.LeftAlone:
		return span{red, "- "}, []string{sk.Name, versionOf(sk.Old), "", ""}
	case sk.New == nil:
		return span{}, nil
	}
	row = []string{sk.Name, versionOf(sk.New), string(sk.New.Source.Short()), describeCost(*sk.New)}
	switch {
	case moved && versionOf(sk.Old) != row[1]:
		row[1] = versionOf(sk.Old) + " -> " + row[1]
		return span{yellow, "~ "}, row
	case moved || sk.Outcome == install.Replaced:
		return span{yellow, "~ "}, row
	case sk.Old == nil || sk.Outcome == install.Installed:
		return span{green, "+ "}, row
	case sk.Outcome == install.Restored:
		row[3] = "restored"
		return span{yellow, "~ "}, row
	}
	return span{}, nil
}

func describePreset(p ops.PresetChange) string {
	switch {
	case p.From == "":
		return p.Name + " " + shortVersion(p.To)
	case p.To == "":
		return p.Name + " " + shortVersion(p.From) + " (no longer extended)"
	}
	return p.Name + " " + shortVersion(p.From) + " -> " + shortVersion(p.To)
}

func (s *session) summarize(c *cli.Context, r *ops.Result, skillsChanged bool) {
	setJSON(s.out, "written", r.Written)
	setJSON(s.out, "restored", r.Restored)
	s.printRestored(r)
	for _, p := range r.Presets {
		s.out.Linef("Preset %s", describePreset(p))
	}
	if len(r.Presets) > 0 {
		setJSON(s.out, "presets", r.Presets)
	}
	managed := 0
	for _, sk := range r.Skills {
		if sk.New != nil {
			managed++
		}
	}
	files := r.Written
	if !skillsChanged {
		for _, e := range r.Fixed {
			files = append(files, e.Path)
		}
	}
	switch dry := c.Bool("dry-run"); {
	case dry && len(files) > 0:
		s.out.Linef("Would update %s.", diag.Abridge(files, 6))
	case len(files) > 0:
		s.out.Linef("Updated %s.", diag.Abridge(files, 6))
	case !skillsChanged:
		s.out.Linef("Nothing to change (%s).", count(managed, "skill"))
	}
	s.printBackups(c, r)
}

// printBackups says what goes to a backup, and whether this was a dry run.
func (s *session) printBackups(c *cli.Context, r *ops.Result) {
	if len(r.Displaced) > 0 {
		setJSON(s.out, "displaced", r.Displaced)
	}
	if c.Bool("dry-run") {
		if len(r.Displaced) > 0 {
			s.out.Linef("Would move to a backup: %s.", diag.Abridge(r.Displaced, 6))
		}
		s.out.Notef("This was a dry run: nothing was changed.")
	}
	if r.Backup != "" {
		setJSON(s.out, "backup", r.Backup)
		s.out.Linef("Moved the files that were in the way to %s.", r.Backup)
	}
}

// A skippedItem is a skill that was skipped by a command on several skills.
type skippedItem struct {
	Name  string     `json:"name"`
	Error *jsonError `json:"error"`
}

func (s *session) setSkipped(skipped []ops.Skipped) {
	var items []skippedItem
	for _, sk := range skipped {
		items = append(items, skippedItem{sk.Name, s.out.jsonError(sk.Err)})
	}
	setJSON(s.out, "skipped", items)
}

func (s *session) printSkipped(skipped []ops.Skipped) {
	s.setSkipped(skipped)
	for _, sk := range skipped {
		e := s.out.jsonError(sk.Err)
		s.out.problem(span{yellow, "skipped: "}, diag.New(e.Code, "%s: %s", sk.Name, strings.TrimPrefix(e.Message, sk.Name+": ")).WithDetails(e.Details...))
	}
}

// change runs a command that changes the project, and prints its result.
func (s *session) change(c *cli.Context, run func(*ops.Workspace) (*ops.Result, error)) error {
	return s.withWorkspace(c, ops.Write, func(w *ops.Workspace) error {
		result, err := run(w)
		if result != nil {
			s.printSkipped(result.Skipped)
			if setJSON(s.out, "approvals", result.Approvals); result.Applied {
				s.printResult(c, result)
			}
		}
		return err
	})
}
