package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/forge"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

const (
	maxSubjects = 10  // of one skill
	maxFiles    = 30  // of one skill
	maxLogs     = 150 // no body has room for more skills with their commits
)

// A pullRequest gathers the updates of one project or, under -r, of several.
type pullRequest struct {
	sections  []section
	sameFiles int // skills that are left out
}

func (pr *pullRequest) String() string {
	switch {
	case pr.sameFiles > 0:
		return layOutBody(pr.sections, "\nThe lock also changes for "+count(pr.sameFiles, "skill")+" whose files stay the same.\n")
	case len(pr.sections) == 0:
		return "Every skill is up to date.\n"
	}
	return layOutBody(pr.sections, "")
}

// add adds a section of the project at that path, which is empty without -r.
func (pr *pullRequest) add(project string, s section) {
	if project != "" {
		s.title += " in " + codeSpan(project)
	}
	pr.sections = append(pr.sections, s)
}

func (pr *pullRequest) addFailure(project, title string, err error) {
	pr.add(project, section{title: title, alerts: []string{codeSpan(fmt.Sprint(err))}})
}

// addUpdates describes an update of w, whose lock had the given presets before.
func (pr *pullRequest) addUpdates(ctx context.Context, project string, w *ops.Workspace, before map[string]lockfile.Preset, updates []ops.Updated) error {
	presets, err := presetUpdates(before, w.Presets)
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc(slices.Clone(updates), func(u ops.Updated) bool {
		return u.Old != nil && u.New != nil && u.Old.Hash == u.New.Hash && u.Old.Source.Same(u.New.Source) &&
			cmp.Or(u.Old.License, u.New.License) == u.New.License && len(u.Gained()) == 0
	})
	pr.sameFiles += len(updates) - len(changed)
	all := slices.Concat(presets, changed)
	logs := ops.Logs(ctx, w, all[:min(len(all), maxLogs)])
	for i, item := range updateItems(all) {
		s, err := describeUpdate(all[i], item, logs[item.Name], i < len(presets))
		if err != nil {
			return diag.About(item.Name, err)
		}
		// Whoever can read the repository can read its pull requests.
		if w.Manifest.Skills[item.Name].Unvendored && len(s.diff) > 0 {
			s.diff, s.alerts = nil, append(s.alerts, "**The diff of "+skill.FileName+" is left out, because this skill is kept out of git**")
		}
		pr.add(project, s)
	}
	return nil
}

// presetUpdates presents each changed preset as a skill whose SKILL.md is the
// preset's JSON. A preset with a new range has a new key, but the same file.
func presetUpdates(before, after map[string]lockfile.Preset) (updates []ops.Updated, _ error) {
	byFile := map[string]*ops.Updated{}
	for side, presets := range []map[string]lockfile.Preset{before, after} {
		for _, key := range slices.Sorted(maps.Keys(presets)) {
			if before[key].Entry().Equal(after[key].Entry()) {
				continue
			}
			p := presets[key]
			var text bytes.Buffer
			for _, name := range slices.Sorted(maps.Keys(p.Files)) {
				text.WriteString("// " + name + "\n")
				if err := json.Indent(&text, bytes.TrimSpace(p.Files[name]), "", "  "); err != nil {
					return nil, err
				}
				text.WriteByte('\n')
			}
			e, files, file := p.Entry(), skill.Files{skill.NewFile(skill.FileName, text.Bytes(), false)}, placeOf(p.Source, p.Path, "")
			if u := byFile[file]; u != nil && (side == 0 || u.New != nil) {
				file = key // the project extends it at two versions
			}
			u := cmp.Or(byFile[file], &ops.Updated{})
			if byFile[file], u.Name = u, key; side == 0 {
				u.Old, u.Before = &e, files
			} else {
				u.New, u.After = &e, files
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(byFile)) {
		updates = append(updates, *byFile[file])
	}
	return updates, nil
}

func describeUpdate(u ops.Updated, item updateItem, log source.Log, isPreset bool) (section, error) {
	s := section{title: codeSpan(item.Name) + " " + codeSpan(item.versions()), file: skill.FileName}
	if len(item.Gained) > 0 {
		s.alerts = append(s.alerts, "**Capabilities gained: "+join(item.Gained)+"**")
	}
	terms, termsChanged := item.licenseChange()
	if termsChanged {
		s.alerts = append(s.alerts, "**Licence** "+codeSpan(terms))
	}
	if item.Deprecated != nil {
		s.alerts = append(s.alerts, "**Deprecated** "+codeSpan(cmp.Or(item.Deprecated.String(), "no reason given")))
	}
	if u.Old != nil && u.New != nil && u.Old.Tag != "" && u.Old.Tag == u.New.Tag && u.Old.Commit != u.New.Commit {
		s.alerts = append(s.alerts, "**Moved tag** "+codeSpan(u.New.Tag))
	}
	if item.NewSource != "" {
		s.alerts = append(s.alerts, "**Now from** "+codeSpan(item.NewSource))
	}
	if u.Old != nil && u.New != nil && u.Before == nil {
		s.alerts = append(s.alerts, "**The old files are not available, so any file may have changed**")
	}

	s.facts = append([]string{describeSource(u)}, describeLog(log)...)
	if isPreset {
		s.title, s.file = "Preset "+s.title, "the preset"
	} else {
		if terms != "" && !termsChanged {
			s.facts = append(s.facts, "Licence: "+codeSpan(terms))
		}
		s.facts = append(s.facts, "Tokens: "+item.tokenChange())
	}
	if u.New == nil && !isPreset {
		return s, nil
	}
	if len(item.Files) > 0 {
		var files []string
		for _, f := range item.Files {
			files = append(files, string(f.Kind)+" "+codeSpan(f.Path))
		}
		s.facts = append(s.facts, "Files changed: "+number(len(files))+subList(files, maxFiles))
	}
	var texts [2][]byte
	for i, files := range []skill.Files{u.Before, u.After} {
		if f, ok := files.Find(skill.FileName); ok {
			var err error
			if texts[i], err = f.Bytes(); err != nil {
				return s, err
			}
		}
	}
	s.diff = diffLines(texts[0], texts[1])
	return s, nil
}

func describeSource(u ops.Updated) string {
	e := cmp.Or(u.New, u.Old)
	text := "Source: " + codeSpan(placeOf(e.Source, e.Path, ""))
	if u.HasCommits() {
		if page := forge.CompareURL(e.Source, u.Old.Commit, u.New.Commit); page != "" {
			text += " ([compare](" + page + "))"
		}
	}
	return text
}

func describeLog(log source.Log) (facts []string) {
	var commits []string
	for _, c := range log.Commits {
		commits = append(commits, codeSpan(c.ID.Short()[:7]+" "+c.Subject))
	}
	if len(commits) > 0 {
		facts = append(facts, "Commits: "+number(len(commits))+subList(commits, maxSubjects))
	}
	if log.Err != nil {
		facts = append(facts, "Not every commit is listed: "+codeSpan(log.Err.Error()))
	}
	return facts
}

// subList returns at most that many items as a nested list, and counts the rest.
func subList(items []string, most int) (text string) {
	for _, item := range items[:min(len(items), most)] {
		text += "\n  - " + item
	}
	if len(items) > most {
		text += fmt.Sprintf("\n  - **and %s more**", number(len(items)-most))
	}
	return text
}
