package linter

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/skill"
	"github.com/skillpm/skillpm/pkg/tokens"
)

// checkTogether applies the rules that compare skills. For an unchanged skill,
// only its name and its description are compared.
func (r *run) checkTogether(ctx context.Context, folders, untouched []*folder) error {
	for _, f := range untouched {
		f.report.Name = filepath.Base(f.dir)
		if doc, err := f.files.Document(); err == nil {
			f.report.Name, f.trigger = cmp.Or(doc.Name, f.report.Name), lint.Trigger(doc)
		}
	}
	member := func(f *folder) lint.Member {
		return lint.Member{Path: r.display(f.dir), Report: &f.report, Config: f.config, Trigger: f.trigger}
	}
	// An agent lists the skills of one folder, so each has an index of its own.
	members, entries := map[string][]lint.Member{}, map[string][]catalog.Entry{}
	onDemand := r.Lock.OnDemand(r.Manifest)
	for _, f := range folders {
		parent, name := filepath.Dir(f.dir), filepath.Base(f.dir)
		isUnlisted := parent == r.SkillsDir && (onDemand[name] || r.Manifest.Skills[name].Disabled)
		if f.entry != nil && !f.entry.DisableModelInvocation && !isUnlisted {
			members[parent], entries[parent] = append(members[parent], member(f)), append(entries[parent], *f.entry)
		}
	}
	budget := cmp.Or(r.Manifest.Index.Budget, lint.DefaultIndexBudget)
	parents := slices.Collect(maps.Keys(entries))
	sizes := make([]int, len(parents))
	var measuring errgroup.Group // while the skills are compared
	measuring.Go(func() error {
		return parallel.Each(ctx, parallel.Indexes(len(parents)), func(i int) error {
			index, err := catalog.FormatIndex(entries[parents[i]], catalog.IndexOptions{})
			if len(index) > budget { // no token is shorter than a byte
				sizes[i] = tokens.Count(index)
			}
			return err
		})
	})

	for _, group := range r.loadedTogether(slices.Concat(folders, untouched)) {
		members := make([]lint.Member, len(group))
		for i, f := range group {
			members[i] = member(f)
		}
		lint.CheckNames(members)
		lint.CheckDescriptions(members)
	}

	err := measuring.Wait()
	for i, parent := range parents {
		lint.CheckIndex(members[parent], sizes[i], budget)
	}
	return err
}

// withoutCopies drops each agent's copy of a skill whose original is also in
// the list.
func (p policy) withoutCopies(folders []*folder) map[*folder]bool {
	kept := make(map[*folder]bool, len(folders))
	byName := map[string][]*folder{}
	var inAgentFolder []*folder
	for _, f := range folders {
		parent := filepath.Dir(f.dir)
		if !f.named && parent != p.SkillsDir && filepath.Base(parent) == "skills" && strings.HasPrefix(filepath.Base(filepath.Dir(parent)), ".") {
			inAgentFolder = append(inAgentFolder, f)
			continue
		}
		kept[f], byName[filepath.Base(f.dir)] = true, append(byName[filepath.Base(f.dir)], f)
	}
	for _, f := range inAgentFolder {
		name := filepath.Base(f.dir)
		if !slices.ContainsFunc(byName[name], func(original *folder) bool { return p.isCopy(f, original) }) {
			kept[f], byName[name] = true, append(byName[name], f)
		}
	}
	return kept
}

func (p policy) isCopy(f, original *folder) bool {
	if p.HasManifest && filepath.Dir(original.dir) == p.SkillsDir {
		return true // even if it is out of date, which is for verify to say
	}
	a, b := documentOf(f), documentOf(original)
	return a != nil && bytes.Equal(a, b)
}

// documentOf returns the folder's SKILL.md, or nil if it cannot be read.
func documentOf(f *folder) []byte {
	if doc, ok := f.files.Find(skill.FileName); ok && doc.Size <= skill.MaxDocumentSize {
		if data, err := doc.Bytes(); err == nil {
			return data
		}
	}
	return nil
}
