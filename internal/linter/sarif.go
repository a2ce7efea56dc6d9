package linter

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/lint"
)

// SARIF is a log in the Static Analysis Results Interchange Format, 2.1.0.
type SARIF struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID               lint.Rule `json:"id"`
	ShortDescription sarifText `json:"shortDescription"`
}

type sarifResult struct {
	RuleID    lint.Rule        `json:"ruleId"`
	Level     lint.Severity    `json:"level"`
	Message   sarifText        `json:"message"`
	Locations [1]sarifLocation `json:"locations"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Line   int `json:"startLine"`
			Column int `json:"startColumn"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// In a SARIF message, brackets make a link and braces a placeholder.
var sarifEscapes = strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

// NewSARIF logs the findings, with paths relative to the folder top.
func NewSARIF(skills []Skill, top, version string) SARIF {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Version = "skillpm", version
	for _, rule := range lint.Rules() {
		driver.Rules = append(driver.Rules, sarifRule{rule.ID, sarifText{rule.Summary}})
	}
	for _, s := range skills {
		for _, f := range s.Findings {
			result := sarifResult{RuleID: f.Rule, Level: f.Severity, Message: sarifText{sarifEscapes.Replace(printable.Line(f.Message))}}
			at := &result.Locations[0].Physical
			at.Artifact.URI = (&url.URL{Path: pathFrom(paths.Real(top), filepath.Join(s.Dir, f.File))}).String()
			at.Region.Line, at.Region.Column = f.Line, f.Column
			run.Results = append(run.Results, result)
		}
	}
	return SARIF{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}
