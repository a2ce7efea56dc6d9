package linter

import (
	"errors"
	"fmt"

	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source/dirsource"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// read lists the skill at dir of tree, with the code that reads it for `add`.
// What `add` would refuse is kept for reportRefusals.
func (f *folder) read(tree dirsource.Tree, dir string) error {
	got, err := dirsource.ReadTree(tree, dir, nil)
	f.files = got.Files
	refuse := func(rule lint.Rule, file, message string) {
		f.refusals = append(f.refusals, lint.Finding{Rule: rule, File: file, Message: message})
	}
	for _, bad := range got.BadLinks {
		refuse(lint.UnsafePath, bad.Path, fmt.Sprintf("%v, so the skill cannot be installed: replace it with a copy of its target, or remove it", bad))
	}
	if _, ok := f.files.Find(skill.FileName); ok && got.IsAlias {
		refuse(lint.SkillFile, skill.FileName, "Codex and `skillpm add` skip a SKILL.md that is a symlink: link the whole folder, or copy the file")
	}
	if limit, ok := errors.AsType[*skill.LimitError](err); ok {
		f.isCutShort, err = true, nil
		refuse(lint.SizeLimit, skill.FileName, fmt.Sprintf("%v: make it smaller", limit))
	}
	return err
}

// reportRefusals adds to the report what `add` would refuse and lint.Check cannot see.
func (f *folder) reportRefusals() {
	for _, found := range f.refusals {
		f.report.Add(f.config, found.Rule, found.File, found.Message)
	}
	if f.report.Document == nil {
		return
	}
	for _, item := range f.report.Document.Requires {
		if resolve.SiblingName(item) != "" {
			continue
		}
		if spec, err := manifest.ParseSource(item); err != nil {
			f.report.Add(f.config, lint.InvalidRequirement, skill.FileName, fmt.Sprintf("a requirement is unreadable, so the skill cannot be installed: %v", err))
		} else if spec.Page != "" {
			f.report.Add(f.config, lint.InvalidRequirement, skill.FileName, fmt.Sprintf("the requirement %s is a web page, so the skill cannot be installed: write it as REPO//PATH#REF", spec))
		}
	}
}
