package pack

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/skill"
)

// neededByAll are the lint rules without which a consumer drops the skill, or gets it broken.
var neededByAll = []lint.Rule{
	lint.SkillFile, lint.SizeLimit, lint.UnsafePath, lint.InvalidUTF8, lint.ByteOrderMark, lint.LeadingBlankLine,
	lint.FrontmatterMissing, lint.FrontmatterUnclosed, lint.InvalidYAML, lint.UnquotedValue, lint.DuplicateKey,
	lint.NameMissing, lint.NameFormat, lint.NameLength, lint.NameNotASCII, lint.DescriptionMissing, lint.LFSPointer,
}

// requirements are a target's own rules. A limit of 0 is no limit.
type requirements struct {
	rules           []lint.Rule
	files           int
	fileMB, totalMB int64
}

// Those of Zip are the strictest of Claude's and OpenAI's uploads. Those of
// WellKnown are the specification's, and the limits of `npx skills`.
var requirementsOf = map[Target]requirements{
	Zip:       {[]lint.Rule{lint.DescriptionLength, lint.CompatibilityLength, lint.UploadRefused}, 500, 25, 30},
	WellKnown: {[]lint.Rule{lint.DescriptionLength}, 1000, 0, 50},
}

var specKeys = []string{"name", "description", "license", "compatibility", "metadata", "allowed-tools"}

// Check returns each reason that the target's consumers would refuse s. A
// project's lint settings cannot waive one, since the consumers would not. A
// leaked secret is a reason too, and the only one that settings can waive.
func (t Target) Check(s Skill, settings lint.Config) ([]string, error) {
	var config lint.Config
	if settings.IsOff(lint.LeakedSecret) {
		config.Allow = []lint.Rule{lint.LeakedSecret}
	}
	report, err := lint.Check(s.Name, s.Files, config)
	if err != nil {
		return nil, err
	}
	var reasons []string
	needs := requirementsOf[t]
	for _, f := range report.Findings {
		if f.Rule == lint.LeakedSecret || slices.Contains(neededByAll, f.Rule) || slices.Contains(needs.rules, f.Rule) {
			reasons = append(reasons, fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message))
		}
	}
	if t == Marketplace && reservedPlugin().MatchString(s.Name) {
		reasons = append(reasons, "Claude Code reserves the plugin name "+s.Name+" for Anthropic: rename the skill")
	}
	const mb = 1_000_000
	var total int64
	for _, f := range s.Files {
		total += f.Size
		if needs.fileMB > 0 && f.Size > needs.fileMB*mb {
			reasons = append(reasons, fmt.Sprintf("%s is over the limit of %d MB for one file", f.Path, needs.fileMB))
		}
		if t == Zip && f.Path != skill.FileName && strings.EqualFold(path.Base(f.Path), skill.FileName) {
			reasons = append(reasons, f.Path+" is a second SKILL.md, and an upload may have only one: rename it")
		}
	}
	if needs.totalMB > 0 && total >= needs.totalMB*mb {
		reasons = append(reasons, fmt.Sprintf("its files must total less than %d MB", needs.totalMB))
	}
	if needs.files > 0 && len(s.Files) > needs.files {
		reasons = append(reasons, fmt.Sprintf("it has %d files, over the limit of %d", len(s.Files), needs.files))
	}
	if doc := report.Document; t == Zip && doc != nil && doc.YAML.Root != nil {
		for pair := range slices.Chunk(doc.YAML.Root.Content, 2) {
			if key := pair[0]; !slices.Contains(specKeys, key.Value) {
				reasons = append(reasons, fmt.Sprintf("%s:%d: an upload allows only the specification's keys, and not %.80q: remove it, or move it under metadata", skill.FileName, key.Line, lint.Redact(key.Value)))
			}
		}
	}
	return reasons, nil
}

// The names that Claude Code refuses for a third party's marketplace or plugin.
// `claude plugin validate` passes some that `claude plugin marketplace add` refuses.
var (
	reservedNames = []string{
		"agent-skills", "anthropic-agent-skills", "anthropic-plugin-directory", "builtin", "claude-code-marketplace", "claude-code-plugins",
		"claude-community", "claude-for-financial-services", "claude-for-legal", "claude-plugin-directory", "claude-plugin-test",
		"claude-tag-plugins", "financial-services-plugins", "first-party-plugins", "healthcare", "inline", "knowledge-work-plugins",
		"life-sciences", "skills-dir", "synced",
	}
	reservedMarketplace = lazy.Regexp(`^claudeai-|^(anthropic|claude)-?(marketplace|plugins|directory|directories)|official-?(anthropic|claude)|(anthropic|claude)-?official`)
	reservedPlugin      = lazy.Regexp(`^(claude|anthropics?)(-|$)|^cc-plugin-|\bofficial-(anthropic|claude)\b|\b(anthropic|claude)-official\b`)
)

// Slug returns text as lower-case ASCII words joined by hyphens.
func Slug(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
}

func (p Publisher) check() error {
	const hint = "choose another with --name"
	switch {
	case p.Name != Slug(p.Name) || skill.CheckName(p.Name) != nil:
		return diag.New(diag.Usage, "%q cannot name a marketplace: it must be at most 64 lower-case ASCII letters, digits and single hyphens", p.Name).WithHint(hint)
	case slices.Contains(reservedNames, p.Name) || reservedMarketplace().MatchString(p.Name):
		return diag.New(diag.Usage, "Claude Code reserves the marketplace name %s", p.Name).WithHint(hint)
	}
	return nil
}

// IsSecret reports whether a file is one in which people keep passwords, such
// as .env. Such a file is never published, even if git would commit it.
func IsSecret(file string) bool {
	name := strings.ToLower(path.Base(file))
	isSample := slices.ContainsFunc(strings.Split(name, "."), func(part string) bool {
		return slices.Contains([]string{"example", "sample", "template", "dist"}, part)
	})
	return (path.Ext(name) == ".env" || strings.HasPrefix(name, ".env.")) && !isSample
}
