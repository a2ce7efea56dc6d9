package policy

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An Approval is something in a new lock entry that the user must approve.
type Approval struct {
	Skill string `json:"skill"`
	// These locate the capability. They are empty for a tag that has moved.
	Capability skill.Capability `json:"capability,omitempty"`
	File       string           `json:"file,omitempty"`
	Line       int              `json:"line,omitempty"`

	Message  string `json:"message"`
	Note     string `json:"note,omitempty"`
	Approved bool   `json:"approved"`
}

// Describe returns the lines that ask for approvals.
func Describe(approvals []Approval) []string {
	var lines []string
	for _, a := range approvals {
		if lines = append(lines, a.Message); a.Note != "" {
			lines = append(lines, "  "+a.Note)
		}
	}
	return lines
}

// Approvals lists what the proposal needs approval for. What the previous
// entries had was approved when they were locked.
func Approvals(ctx context.Context, p *Proposal) []Approval {
	var approvals []Approval
	for _, name := range slices.Sorted(maps.Keys(p.Next.Built)) {
		approvals = append(approvals, p.approvals(ctx, name, p.Next.Built[name])...)
	}
	return approvals
}

func (p *Proposal) approvals(ctx context.Context, name string, built *resolve.Built) (approvals []Approval) {
	e, previous := built.Entry, p.Previous.Entries(name)
	if slices.ContainsFunc(previous, func(old lockfile.Entry) bool {
		return old.Hash == e.Hash && slices.Equal(old.Executables, e.Executables) && slices.Equal(old.Capabilities, e.Capabilities)
	}) {
		return nil
	}
	var approved []skill.Trigger
	var oldFiles skill.Files
	for _, old := range previous {
		if old.Tag != "" && old.Tag == e.Tag && old.Source.Same(e.Source) && old.Commit != e.Commit && (old.Hash != e.Hash || !slices.Equal(old.Executables, e.Executables)) {
			approvals = append(approvals, MovedTag(name, old, e))
		}
		if len(built.Triggers) == 0 || !slices.ContainsFunc(old.Capabilities, skill.Capability.NeedsApproval) {
			continue
		}
		// If the old files cannot be had, everything in the new ones needs approval.
		oldFiles, _ = p.Fetcher.Find(ctx, lockfile.Pin{Name: name, Entry: old})
		found, _ := oldFiles.Inspect()
		// Nobody approved a capability that the old entry did not list.
		approved = append(approved, slices.DeleteFunc(found.Triggers, func(t skill.Trigger) bool { return !slices.Contains(old.Capabilities, t.Capability) })...)
	}
	for _, t := range built.Triggers {
		if slices.ContainsFunc(approved, func(old skill.Trigger) bool { return old.ID == t.ID }) {
			continue
		}
		a := Approval{Skill: name, Capability: t.Capability, File: t.File, Line: t.Line}
		a.Message = fmt.Sprintf("%s/%s:%d: %s: %s", name, t.File, t.Line, t.Capability.Describe(), t.Text)
		if t.Capability != skill.HiddenUnicode && slices.ContainsFunc(approved, func(old skill.Trigger) bool { return old.Text == t.Text }) {
			a.Note = fmt.Sprintf("this is unchanged, but files that it may run have changed: %s; read them with `skillpm diff --upstream %s`",
				diag.Abridge(changedFiles(oldFiles, built.Files), 10), diag.Quote(name))
		}
		approvals = append(approvals, a)
	}
	return approvals
}

// MovedTag returns the approval for a tag that has other content than when it was locked.
func MovedTag(name string, old, now lockfile.Entry) Approval {
	return Approval{Skill: name, Message: fmt.Sprintf("%s: the tag %s has moved from %s to %s, and now has other content",
		name, now.Tag, source.ID(old.Commit).Short(), source.ID(now.Commit).Short())}
}

func changedFiles(before, after skill.Files) []string {
	changes, _ := patch.Changes(before, after) // both have just been read
	var names []string
	for _, c := range changes {
		names = append(names, c.Path)
	}
	return names
}
