package lint

import (
	"fmt"
	"slices"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A Rule is the stable id of one check.
type Rule string

// The rules. [Rules] describes them.
const (
	SkillFile           Rule = "skill-file"
	SizeLimit           Rule = "size-limit"
	UnsafePath          Rule = "unsafe-path"
	InvalidUTF8         Rule = "invalid-utf8"
	ByteOrderMark       Rule = "byte-order-mark"
	LeadingBlankLine    Rule = "leading-blank-line"
	FrontmatterMissing  Rule = "frontmatter-missing"
	FrontmatterUnclosed Rule = "frontmatter-unclosed"
	InvalidYAML         Rule = "invalid-yaml"
	UnquotedValue       Rule = "unquoted-value"
	LostText            Rule = "lost-text"
	DuplicateKey        Rule = "duplicate-key"
	NameMissing         Rule = "name-missing"
	NameFormat          Rule = "name-format"
	NameLength          Rule = "name-length"
	NameMismatch        Rule = "name-mismatch"
	NameNotASCII        Rule = "name-not-ascii"
	DescriptionMissing  Rule = "description-missing"
	DescriptionLength   Rule = "description-length"
	DescriptionVague    Rule = "description-vague"
	DescriptionSimilar  Rule = "description-similar"
	Placeholder         Rule = "placeholder"
	CompatibilityLength Rule = "compatibility-length"
	FieldType           Rule = "field-type"
	VendorFieldType     Rule = "vendor-field-type"
	MisspeltKey         Rule = "misspelt-key"
	NotInSpec           Rule = "not-in-spec"
	InvalidRequirement  Rule = "invalid-requirement"
	UploadRefused       Rule = "upload-refused"
	BodyTokens          Rule = "body-tokens"
	BodyLines           Rule = "body-lines"
	ArgumentText        Rule = "argument-text"
	FenceUnclosed       Rule = "fence-unclosed"
	FileMissing         Rule = "file-missing"
	IndexBudget         Rule = "index-budget"
	LinkBroken          Rule = "link-broken"
	LinkCase            Rule = "link-case"
	LinkOutside         Rule = "link-outside"
	ScriptNotExecutable Rule = "script-not-executable"
	NestedSkill         Rule = "nested-skill"
	LFSPointer          Rule = "lfs-pointer"
	DuplicateName       Rule = "duplicate-name"
	HiddenUnicode       Rule = "hidden-unicode"
	InlineShell         Rule = "inline-shell"
	PipeToShell         Rule = "pipe-to-shell"
	LeakedSecret        Rule = "leaked-secret"
)

// RuleInfo describes a rule.
type RuleInfo struct {
	ID       Rule
	Severity Severity // by default
	Summary  string
}

var rules = []RuleInfo{
	{SkillFile, Error, "There is no file named exactly SKILL.md"},
	{SizeLimit, Error, "The skill is too large to install"},
	{UnsafePath, Error, "A path cannot be installed on every system"},
	{InvalidUTF8, Error, "SKILL.md is not UTF-8"},
	{ByteOrderMark, Warning, "SKILL.md starts with a byte order mark"},
	{LeadingBlankLine, Error, "White space comes before the frontmatter"},
	{FrontmatterMissing, Error, "SKILL.md has no frontmatter"},
	{FrontmatterUnclosed, Error, "The frontmatter is not closed"},
	{InvalidYAML, Error, "The frontmatter is not a YAML mapping"},
	{UnquotedValue, Error, "A value needs quotes to be read as text"},
	{LostText, Warning, "Part of a value is read as a comment"},
	{DuplicateKey, Error, "A key is given twice"},
	{NameMissing, Error, "There is no name"},
	{NameFormat, Error, "The name is not lower-case words joined by hyphens"},
	{NameLength, Error, "The name is over 64 characters"},
	{NameMismatch, Error, "The name is not the folder's"},
	{NameNotASCII, Warning, "The name has characters outside ASCII"},
	{DescriptionMissing, Error, "There is no description"},
	{DescriptionLength, Error, "The description is over 1,024 characters"},
	{DescriptionVague, Warning, "The description says too little to trigger the skill"},
	{DescriptionSimilar, Warning, "Two skills have nearly one description"},
	{Placeholder, Warning, "Text from the template of a new skill is still there"},
	{CompatibilityLength, Error, "The compatibility note is over 500 characters"},
	{FieldType, Error, "A key of the specification has the wrong type"},
	{VendorFieldType, Warning, "An agent's own key has the wrong type"},
	{MisspeltKey, Warning, "A key is a near miss of a known one"},
	{NotInSpec, Off, "A key or value is not defined by the specification"},
	{InvalidRequirement, Error, "A requirement names no skill or source"},
	{UploadRefused, Warning, "Claude's upload refuses the name or the description"},
	{BodyTokens, Error, "The body is over the token limit"},
	{BodyLines, Warning, "The body is over 500 lines"},
	{ArgumentText, Warning, "Claude Code replaces some text with an argument"},
	{FenceUnclosed, Warning, "A code fence is never closed"},
	{FileMissing, Warning, "A code span names a file that the skill lacks"},
	{IndexBudget, Warning, "The index of all skills is over its budget"},
	{LinkBroken, Warning, "A link points at no file"},
	{LinkCase, Warning, "A link differs from its file in letter case"},
	{LinkOutside, Warning, "A link leaves the skill's folder"},
	{ScriptNotExecutable, Warning, "A script has a shebang and no executable bit"},
	{NestedSkill, Warning, "There is a SKILL.md below the skill's own"},
	{LFSPointer, Warning, "A file is a Git LFS pointer"},
	{DuplicateName, Error, "Two skills that one agent loads have one name"},
	{HiddenUnicode, Error, "Text is invisible, or is shown out of order"},
	{InlineShell, Warning, "A command runs as the skill loads"},
	{PipeToShell, Warning, "A download or a decoded string is handed to a shell"},
	{LeakedSecret, Warning, "A file holds a token or a private key"},
}

// Rules lists every rule.
func Rules() []RuleInfo { return slices.Clone(rules) }

// IsAboutSafety reports whether the rule finds something that a person should see
// before trusting a skill.
func (r Rule) IsAboutSafety() bool { return r == HiddenUnicode || r == InlineShell || r == PipeToShell }

// IsAboutLoading reports whether the rule finds something for which an agent
// drops a skill that can be installed.
func (r Rule) IsAboutLoading() bool {
	return slices.Contains([]Rule{
		InvalidUTF8, ByteOrderMark, LeadingBlankLine, InvalidYAML, UnquotedValue, DuplicateKey, NameMissing, NameLength, NameNotASCII, DescriptionLength,
	}, r)
}

// A Severity says what a finding does to the result.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Off     Severity = "off"
)

// ParseSeverity reads "error", "warning" or "off".
func ParseSeverity(word string) (Severity, error) {
	if s := Severity(word); s == Error || s == Warning || s == Off {
		return s, nil
	}
	return "", fmt.Errorf("unknown severity %q: choose error, warning or off", word)
}

// DefaultMaxBodyTokens is the specification's advice for the size of a body.
const DefaultMaxBodyTokens = 5000

// Config adjusts the rules. The zero value is the defaults.
type Config struct {
	MaxBodyTokens int               // 0 is DefaultMaxBodyTokens
	Spec          bool              // makes NotInSpec an error
	Severities    map[Rule]Severity // in place of the defaults
	Tokens        *skill.Tokens     // the skill's counts, if they are known already
	Allow         []Rule            // waived, whatever their severity
}

// Only returns cfg with every rule waived for which keep is false. [Check] does
// not do the work of a waived rule.
func (cfg Config) Only(keep func(Rule, Severity) bool) Config {
	waived := slices.Clone(cfg.Allow)
	for _, r := range rules {
		if !keep(r.ID, cfg.severity(r.ID)) {
			waived = append(waived, r.ID)
		}
	}
	cfg.Allow = waived
	return cfg
}

// IsOff reports whether rule is waived or turned off.
func (cfg Config) IsOff(rule Rule) bool { return cfg.severity(rule) == Off }

func (cfg Config) severity(rule Rule) Severity {
	switch set, isSet := cfg.Severities[rule]; {
	case slices.Contains(cfg.Allow, rule):
		return Off
	case rule == NotInSpec && cfg.Spec:
		return Error
	case isSet:
		return set
	}
	return rules[slices.IndexFunc(rules, func(r RuleInfo) bool { return r.ID == rule })].Severity
}
