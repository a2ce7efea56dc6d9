package linter

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/paths"
)

var (
	messageEscapes  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscapes = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotations returns a GitHub Actions workflow command for each finding, with
// paths relative to the folder top.
func Annotations(skills []Skill, top string) []string {
	var lines []string
	for _, s := range skills {
		for _, f := range s.Findings {
			lines = append(lines, fmt.Sprintf("::%s file=%s,line=%d,col=%d,title=%s::%s",
				f.Severity, propertyEscapes.Replace(s.pathFrom(top, f)), f.Line, f.Column, f.Rule, messageEscapes.Replace(f.Message)))
		}
	}
	return lines
}

func (s Skill) pathFrom(top string, f Finding) string {
	if rel, ok := paths.Below(paths.Real(top), s.Dir); ok {
		return path.Join(rel, f.File)
	}
	return path.Join(filepath.ToSlash(s.Dir), f.File)
}
