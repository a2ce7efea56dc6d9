// Package lint checks skills against the Agent Skills specification, against
// what agents are known to drop, and for content that deserves a second look.
//
// [Check] checks one skill, [CheckNames], [CheckDescriptions] and [CheckIndex]
// check skills that are used together, and [Fix] repairs a SKILL.md. A clean
// report does not prove that a skill is safe.
package lint

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A Finding is one violation of a rule. Its File and Message may hold text from
// the skill, so escape them before showing them.
type Finding struct {
	Rule     Rule     `json:"rule"`
	Severity Severity `json:"severity"`
	File     string   `json:"file"`   // relative to the skill's folder
	Line     int      `json:"line"`   // from 1
	Column   int      `json:"column"` // from 1, in code points
	Message  string   `json:"message"`
	Fixable  bool     `json:"fixable,omitempty"` // Fix repairs it
}

// A Report is the result of checking one skill.
type Report struct {
	Name     string // the frontmatter's, or else the folder's
	Tokens   skill.Tokens
	Findings []Finding       // by file and position
	Document *skill.Document `json:"-"` // nil if SKILL.md cannot be parsed

	nameAt, descriptionAt position
}

// A position is where a finding points.
type position struct {
	file         string
	line, column int
}

func startOf(file string) position { return position{file, 1, 1} }

// add records a finding, unless its rule is off. The caller may change the
// result until it calls add again.
func (r *Report) add(cfg Config, rule Rule, at position, format string, args ...any) *Finding {
	severity := cfg.severity(rule)
	if severity == Off {
		return &Finding{}
	}
	r.Findings = append(r.Findings, Finding{
		Rule: rule, Severity: severity, File: at.file, Line: at.line, Column: at.column, Message: Redact(fmt.Sprintf(format, args...)),
	})
	return &r.Findings[len(r.Findings)-1]
}

// Add records a finding about a whole file, for what only the reader of the
// skill's folder can see.
func (r *Report) Add(cfg Config, rule Rule, file, message string) {
	r.add(cfg, rule, startOf(file), "%s", message)
	r.sort()
}

func (r *Report) sort() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
}

// maxPerRule keeps a hostile or generated file from burying the other findings.
const maxPerRule = 200

type checker struct {
	counts map[Rule]int
	report Report
	cfg    Config
	folder string
	files  skill.Files
	text   string          // SKILL.md, with CRLF read as LF
	data   []byte          // the same, as bytes
	doc    *skill.Document // nil if SKILL.md cannot be parsed
	paths  *pathSet        // built for the first path
}

func (c *checker) add(rule Rule, at position, format string, args ...any) *Finding {
	c.counts[rule]++
	switch n := c.counts[rule]; {
	case n > maxPerRule:
		return &Finding{}
	case n == maxPerRule:
		format += "; any more of this kind in the skill are not shown"
	}
	return c.report.add(c.cfg, rule, at, format, args...)
}

// Check applies every rule about a single skill to the files of a folder named
// folderName. It fails only if a file cannot be read.
func Check(folderName string, files skill.Files, cfg Config) (Report, error) {
	top := startOf(skill.FileName)
	c := checker{counts: map[Rule]int{}, cfg: cfg, folder: folderName, files: files, report: Report{Name: folderName, nameAt: top, descriptionAt: top}}
	err := c.check()
	if limit, ok := errors.AsType[*skill.LimitError](err); ok {
		c.add(SizeLimit, top, "%v: make it smaller", limit)
		err = nil
	}
	c.report.sort()
	return c.report, err
}

func (c *checker) check() error {
	if err := c.files.CheckLimits(); err != nil {
		return err
	}
	c.checkLayout()
	if f, ok := c.files.Find(skill.FileName); ok {
		data, err := f.Bytes()
		if err != nil {
			return err
		}
		c.checkSyntax(data)
	}
	if c.doc != nil {
		if err := c.doc.ApplyPolicy(c.files); err != nil {
			return err
		}
		c.report.Name, c.report.Document = cmp.Or(c.doc.Name, c.folder), c.doc
		tally := lazyTally(c.doc.Body)
		if c.cfg.Tokens != nil {
			c.report.Tokens = *c.cfg.Tokens
		} else {
			c.report.Tokens = skill.Tokens{Metadata: c.doc.MetadataTokens(), Body: tally().Total()}
		}
		c.checkName()
		c.checkDescription()
		c.checkKeys()
		c.checkUpload()
		c.checkWording()
		c.checkArguments()
		c.checkBody(c.doc.Body, c.doc.BodyLine, tally)
	} else if body, line := guessBody(c.text); body != "" {
		tally := lazyTally(body)
		c.report.Tokens.Body = tally().Total()
		c.checkBody(body, line, tally)
	}
	for _, f := range c.files {
		if err := c.checkFile(f); err != nil {
			return err
		}
	}
	return c.checkTriggers()
}

// quote quotes text from the skill for a message, and truncates it if it is
// long.
func quote(text string) string {
	const most = 80
	text = Redact(text)
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return `"` + text + `"`
}
