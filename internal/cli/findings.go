package cli

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/linter"
	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/skill"
)

// findings prints each finding as a compiler would, above the line at fault. Those
// that are summed up share one line for each skill.
func (p *printer) findings(skills []linter.Skill) {
	for _, s := range skills {
		var waivable []string
		for _, f := range s.Findings {
			if f.SummedUp {
				continue
			}
			p.finding(s, f)
			if rule := `"` + string(f.Rule) + `"`; s.Managed && (f.Softened || f.Severity == lint.Error) && !slices.Contains(waivable, rule) {
				waivable = append(waivable, rule)
			}
		}
		if summary := s.Summary(); summary != "" {
			p.Line(span{bold, s.Path + ": "}, span{yellow, "warning: "}, span{plain, summary})
		}
		switch {
		case len(waivable) == 0:
		case s.Unlisted != "":
			p.Hintf("%s is a dependency; to waive this, run `skillpm add %s`, then add \"allow\": [%s] to its entry in skills.json",
				path.Base(s.Path), diag.Quote(s.Unlisted), join(waivable))
		default:
			p.Hintf(`%s is managed; to waive this, add "allow": [%s] to its entry in skills.json`, path.Base(s.Path), join(waivable))
		}
	}
}

func (p *printer) finding(s linter.Skill, f linter.Finding) {
	colour := yellow
	if f.Severity == lint.Error {
		colour = red
	}
	p.Line(
		span{bold, fmt.Sprintf("%s:%d:%d: ", path.Join(s.Path, f.File), f.Line, f.Column)},
		span{colour, string(f.Severity) + ": "},
		span{plain, f.Message},
		span{dim, " [" + string(f.Rule) + "]"},
	)
	if f.Excerpt == (linter.Excerpt{}) {
		return
	}
	indent := strings.Repeat(" ", runewidth.StringWidth(printable.Line(f.Excerpt.Before)))
	p.Line(span{dim, fmt.Sprintf("%5d | ", f.Line)}, span{plain, f.Excerpt.Before + f.Excerpt.After})
	p.Line(span{dim, "      | "}, span{colour, indent + "^"})
}

// repairs says what --fix did.
func (p *printer) repairs(skills []linter.Skill, dryRun bool) {
	verb := "Fixed"
	if dryRun {
		verb = "Would fix"
	}
	for _, s := range skills {
		file := path.Join(s.Path, skill.FileName)
		if len(s.Fixed) > 0 {
			p.Notef("%s %s: %s", verb, file, join(s.Fixed))
		}
		if s.NotFixed != "" {
			p.Warnf("did not fix %s: %s", file, s.NotFixed)
		}
	}
}
