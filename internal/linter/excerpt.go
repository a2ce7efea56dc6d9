package linter

import (
	"bytes"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/textpos"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An Excerpt is the line of a finding, split at its column, and cut to fit a screen.
type Excerpt struct{ Before, After string }

// These rules are about a whole file, so no line of it shows the fault.
var aboutWholeFile = []lint.Rule{lint.SkillFile, lint.SizeLimit, lint.UnsafePath, lint.BodyTokens, lint.BodyLines, lint.NestedSkill, lint.IndexBudget, lint.InvalidRequirement}

// addExcerpts fills in findings, which are sorted, reading each file once.
func addExcerpts(findings []Finding, files skill.Files) error {
	var pending []*Finding
	for i := range findings {
		// The line of a secret may hold others, in formats that lint.Redact does not know.
		if f := findings[i]; !slices.Contains(aboutWholeFile, f.Rule) && f.Rule != lint.LeakedSecret && !f.SummedUp {
			pending = append(pending, &findings[i])
		}
	}
	for len(pending) > 0 {
		name := pending[0].File
		if f, ok := files.Find(name); ok {
			err := f.ScanText(func(piece []byte, line int) {
				for text := range bytes.Lines(piece) {
					for ; len(pending) > 0 && pending[0].File == name && pending[0].Line <= line; pending = pending[1:] {
						pending[0].Excerpt = newExcerpt(lint.Redact(string(text)), pending[0].Column)
					}
					line++
					if len(pending) == 0 || pending[0].File != name {
						return
					}
				}
			})
			if err != nil {
				return err
			}
		}
		for len(pending) > 0 && pending[0].File == name {
			pending = pending[1:]
		}
	}
	return nil
}

func newExcerpt(line string, column int) Excerpt {
	const maxBefore, width = 40, 100
	line = strings.ReplaceAll(strings.TrimRight(strings.TrimPrefix(line, "\uFEFF"), "\r\n"), "\t", " ")
	at := textpos.Offset(line, 1, column)
	e := Excerpt{line[:at], line[at:]}
	if column > maxBefore {
		e.Before = "…" + e.Before[textpos.Offset(e.Before, 1, column-maxBefore+1):]
	}
	if end := textpos.Offset(e.After, 1, width-min(column, maxBefore)); end < len(e.After) {
		e.After = e.After[:end] + "…"
	}
	return e
}
