package project

import (
	"fmt"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/text/suggest"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// checkRules refuses a rule or a severity that the linter does not know.
func checkRules(m *manifest.Manifest) error {
	named := slices.Sorted(maps.Keys(m.Lint.Rules))
	for _, rule := range named {
		if _, err := lint.ParseSeverity(m.Lint.Rules[rule]); err != nil {
			return fmt.Errorf("the lint rule %q: %w", rule, err)
		}
	}
	for _, name := range m.Names() {
		named = append(named, m.Skills[name].Allow...)
	}
	var known []string
	for _, rule := range lint.Rules() {
		known = append(known, string(rule.ID))
	}
	for _, rule := range named {
		if !slices.Contains(known, rule) {
			return fmt.Errorf("unknown lint rule %q; the nearest known rule is %q", rule, suggest.Nearest(rule, known)[0])
		}
	}
	return nil
}

// LintConfig returns the manifest's rules for the named skill.
func (p *Project) LintConfig(name string) lint.Config {
	cfg := lint.Config{MaxBodyTokens: p.Manifest.Lint.MaxBodyTokens, Severities: map[lint.Rule]lint.Severity{}}
	for rule, severity := range p.Manifest.Lint.Rules {
		cfg.Severities[lint.Rule(rule)] = lint.Severity(severity)
	}
	for _, rule := range p.Manifest.Skills[name].Allow {
		cfg.Allow = append(cfg.Allow, lint.Rule(rule))
	}
	return cfg
}
