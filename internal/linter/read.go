package linter

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/source"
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
		if name := resolve.SiblingName(item); name != "" {
			if name == item { // with a version, it may be in another commit
				f.siblings = append(f.siblings, name)
			}
			continue
		}
		if spec, err := manifest.ParseSource(item); err != nil {
			f.report.Add(f.config, lint.InvalidRequirement, skill.FileName, fmt.Sprintf("a requirement is unreadable, so the skill cannot be installed: %v", err))
		} else if spec.Page != "" {
			f.report.Add(f.config, lint.InvalidRequirement, skill.FileName, fmt.Sprintf("the requirement %s is a web page, so the skill cannot be installed: write it as REPO//PATH#REF", spec))
		}
	}
}

// checkSiblings reports each requirement for a skill that is not in the
// repository. It lists the repository only for one that is not next door.
func (r *run) checkSiblings(ctx context.Context, folders []*folder) error {
	listings := map[string]source.Listing{}
	for _, f := range folders {
		for _, name := range f.siblings {
			_, isLocked := r.Lock.Skills[name]
			if _, err := os.Stat(filepath.Join(f.dir, "..", name, skill.FileName)); err == nil || isLocked || r.isManaged(f.dir) {
				continue
			}
			listing, ok := listings[f.within]
			if !ok {
				var err error
				if listing, err = dirsource.List(ctx, f.within); err != nil {
					return err
				}
				listings[f.within] = listing
			}
			if !slices.ContainsFunc(listing.Skills, func(s source.Skill) bool { return s.IsNamed(name) }) {
				f.report.Add(f.config, lint.InvalidRequirement, skill.FileName, fmt.Sprintf("it requires %s, which is not in this repository, so it cannot be installed: correct the name, or give that skill's source", name))
			}
		}
	}
	return nil
}
