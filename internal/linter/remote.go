package linter

import (
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Remote checks the files of a skill that is not on this machine. folder is the
// name of its folder at its source, and stands in for its path.
func Remote(folder string, files skill.Files, config lint.Config) (Skill, error) {
	report, err := lint.Check(folder, files, config)
	if err != nil {
		return Skill{}, err
	}
	s := Skill{Name: report.Name, Path: folder, Tokens: report.Tokens, Findings: []Finding{}}
	for _, found := range report.Findings {
		found.Fixable = false
		s.Findings = append(s.Findings, Finding{Finding: found})
	}
	return s, addExcerpts(s.Findings, files)
}
