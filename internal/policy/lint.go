package policy

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/skill"
)

// checkLint warns of what the user of a skill must know: that an agent will drop
// it, that it runs a download, or that it breaks a rule that the project set.
// Each of those rules gets one line. The other rules are for the skill's author:
// their errors are summed up in one line, and their warnings are not looked for.
func checkLint(p *Proposal, name string, built *resolve.Built) (warnings []error, _ error) {
	if !p.hasNewFiles(name) {
		return nil, nil
	}
	config := project.LintConfig(p.Manifest, name)
	config.Tokens = &built.Entry.Tokens
	isForUser := func(rule lint.Rule) bool {
		isSet := config.Severities[rule] == lint.Error || rule == lint.BodyTokens && config.MaxBodyTokens != lint.DefaultMaxBodyTokens
		return rule.IsAboutLoading() || rule == lint.PipeToShell || isSet
	}
	report, err := lint.Check(name, built.Files, config.Only(func(rule lint.Rule, severity lint.Severity) bool {
		return isForUser(rule) || severity == lint.Error
	}))
	if err != nil {
		return nil, err
	}

	var lintErrors, forAuthor []string
	var firsts []lint.Finding
	places := map[lint.Rule][]string{}
	for _, f := range report.Findings {
		place := fmt.Sprintf("%s:%d", f.File, f.Line)
		if f.Severity == lint.Error {
			lintErrors = append(lintErrors, fmt.Sprintf("%s: %s [%s]", path.Join(name, place), f.Message, f.Rule))
		}
		switch {
		case isShownElsewhere(f, built):
		case isForUser(f.Rule):
			if places[f.Rule] = append(places[f.Rule], place); len(places[f.Rule]) == 1 {
				firsts = append(firsts, f)
			}
		case !slices.Contains(forAuthor, string(f.Rule)):
			forAuthor = append(forAuthor, string(f.Rule))
		}
	}
	if p.Strict && len(lintErrors) > 0 {
		return nil, diag.New(diag.CheckFailed, "it has lint errors, and --strict is given").WithDetails(lintErrors...).WithHint("leave out --strict to install it anyway")
	}
	for _, f := range firsts {
		text := path.Join(name, places[f.Rule][0]) + ": " + advice.ReplaceAllString(f.Message, "")
		if others := places[f.Rule][1:]; len(others) > 0 {
			text += ", also at " + diag.Abridge(others, 5)
		}
		warnings = append(warnings, diag.New(diag.Lint, "%s [%s]", text, f.Rule).For(name))
	}
	if len(forAuthor) > 0 {
		warnings = append(warnings, diag.New(diag.Lint, "%s has lint errors: %s", name, strings.Join(forAuthor, ", ")).For(name))
	}
	return warnings, nil
}

// advice matches the end of a finding's message, which tells the author what to do.
var advice = regexp.MustCompile(`: [a-z].*`)

// isShownElsewhere reports whether the request for approval shows the finding,
// or the plan does, as it does for files that Windows cannot write.
func isShownElsewhere(f lint.Finding, built *resolve.Built) bool {
	return f.Rule == lint.HiddenUnicode || f.Rule == lint.UnsafePath || f.Rule == lint.PipeToShell && slices.ContainsFunc(built.Triggers, func(t skill.Trigger) bool {
		return t.Capability == skill.EncodedCommand && t.File == f.File && t.Line == f.Line
	})
}
