package linter

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/skill"
)

var propertyEscapes = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")

// An Annotation is a message that GitHub Actions shows beside a line of a file.
type Annotation struct {
	Level        lint.Severity
	File         string // absolute; "" for none
	Line, Column int    // Column may be 0
	Title        string
	Lines        []string
}

// Format returns the workflow command, on one line, with the path relative to the folder top.
func (a Annotation) Format(top string) string {
	var place string
	if a.File != "" {
		place = fmt.Sprintf("file=%s,line=%d,", propertyEscapes.Replace(pathFrom(top, a.File)), a.Line)
	}
	if a.Column > 0 {
		place += fmt.Sprintf("col=%d,", a.Column)
	}
	lines := make([]string, len(a.Lines))
	for i, line := range a.Lines {
		lines[i] = strings.ReplaceAll(printable.Line(line), "%", "%25")
	}
	return printable.Line(fmt.Sprintf("::%s %stitle=%s::%s", a.Level, place, propertyEscapes.Replace(a.Title), strings.Join(lines, "%0A")))
}

// Annotations returns a workflow command for each finding, or for each
// skill's summary of them.
func Annotations(skills []Skill, top string) []string {
	var lines []string
	top = paths.Real(top)
	for _, s := range skills {
		for _, f := range s.Findings {
			if !f.SummedUp {
				lines = append(lines, Annotation{f.Severity, filepath.Join(s.Dir, f.File), f.Line, f.Column, string(f.Rule), strings.Split(f.Message, "\n")}.Format(top))
			}
		}
		if summary := s.Summary(); summary != "" {
			lines = append(lines, Annotation{lint.Warning, filepath.Join(s.Dir, skill.FileName), 1, 0, "managed skill", []string{summary}}.Format(top))
		}
	}
	return lines
}

// pathFrom returns file relative to top if it lies there. Neither has a symlink in it.
func pathFrom(top, file string) string {
	if rel, ok := paths.Below(top, file); ok {
		return rel
	}
	return filepath.ToSlash(file)
}
