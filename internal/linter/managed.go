package linter

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkg/lint"
)

// isConsumed reports whether the user only installed f: it is a managed skill,
// and neither a path nor --strict asks for a full check of it.
func (r *run) isConsumed(f *folder) bool { return r.isManaged(f.dir) && !f.named && !r.Strict }

// isForAuthor reports whether a rule's findings are of little use to someone who
// only installed the skill.
func isForAuthor(rule lint.Rule) bool {
	return !rule.IsAboutSafety() && rule != lint.IndexBudget && rule != lint.DuplicateName
}

// soften turns the errors of a managed skill into warnings, unless the user has
// edited the skill or asked for a full check.
func (r *run) soften(ctx context.Context, folders []*folder) error {
	var failing []*folder
	var names []string
	for _, f := range folders {
		if r.isConsumed(f) && slices.ContainsFunc(f.report.Findings, func(found lint.Finding) bool { return found.Severity == lint.Error }) {
			failing, names = append(failing, f), append(names, filepath.Base(f.dir))
		}
	}
	if failing == nil {
		return nil
	}
	installed, err := r.Installed(names)
	if err != nil {
		return err
	}
	return inParallel(ctx, failing, func(f *folder) error {
		edited, err := installed.HasEdits(filepath.Base(f.dir), f.files)
		f.softened = !edited
		return err
	})
}

// Summary counts the findings that are summed up, by rule. It is "" if none is.
func (s Skill) Summary() string {
	var rules []string
	counts := map[string]int{}
	for _, f := range s.Findings {
		if rule := string(f.Rule); f.SummedUp {
			if counts[rule]++; counts[rule] == 1 {
				rules = append(rules, rule)
			}
		}
	}
	if rules == nil {
		return ""
	}
	for i, rule := range rules {
		if counts[rule] > 1 {
			rules[i] = fmt.Sprintf("%s (%d)", rule, counts[rule])
		}
	}
	return "for its author: " + strings.Join(rules, ", ")
}
