package gitsource

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file reads the "filter" attribute from .gitattributes: see gitattributes(5).
// go-git's parser is not used, because it cannot match the [[:space:]] that
// `git lfs track` writes for a space.

const (
	attributesFile   = ".gitattributes"
	maxAttributeLine = 2048 // git ignores longer ones
	macroPrefix      = "[attr]"
)

// An attributeLine is a pattern or a macro's name, and the attributes after it.
type attributeLine struct {
	pattern string
	states  []string
}

func parseAttributes(text string) []attributeLine {
	var lines []attributeLine
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || len(line) >= maxAttributeLine {
			continue
		}
		fields := strings.Fields(line)
		if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
			pattern, _ := strconv.Unquote(quoted)
			fields = append([]string{pattern}, strings.Fields(line[len(quoted):])...)
		}
		lines = append(lines, attributeLine{fields[0], fields[1:]})
	}
	return lines
}

// A filterState is what a list of attributes says about the filter.
type filterState int

const (
	filterUnmentioned filterState = iota
	filterLFS
	filterOther // another filter, or none
)

// macros holds the effect of each attribute macro on the filter.
type macros map[string]filterState

// newMacros reads the definitions in a repository's top .gitattributes.
func newMacros(lines []attributeLine) macros {
	m := macros{}
	// Each pass resolves one more level of macros that use later ones.
	for range 4 {
		for _, line := range lines {
			if name, ok := strings.CutPrefix(line.pattern, macroPrefix); ok {
				m[name] = m.filterOf(line.states)
			}
		}
	}
	return m
}

func (m macros) filterOf(states []string) filterState {
	for _, state := range slices.Backward(states) {
		switch name, _, _ := strings.Cut(strings.TrimLeft(state, "-!"), "="); {
		case state == "filter=lfs":
			return filterLFS
		case name == "filter":
			return filterOther
		case m[state] != filterUnmentioned:
			return m[state]
		}
	}
	return filterUnmentioned
}

// filterRules are the lines of one .gitattributes that mention the filter.
type filterRules []filterRule

type filterRule struct {
	pattern *regexp.Regexp
	state   filterState
}

func newFilterRules(lines []attributeLine, m macros) filterRules {
	var rules filterRules
	for _, line := range lines {
		state := m.filterOf(line.states)
		if state == filterUnmentioned || strings.HasPrefix(line.pattern, macroPrefix) || strings.HasPrefix(line.pattern, "!") {
			continue
		}
		// As in git, a malformed pattern matches nothing.
		if pattern, err := regexp.Compile(globToRegexp(bytesAsRunes(line.pattern))); err == nil {
			rules = append(rules, filterRule{pattern, state})
		}
	}
	return rules
}

// stateOf returns the filter of the file at name, relative to the rules' folder.
func (rules filterRules) stateOf(name string) filterState {
	name = bytesAsRunes(name)
	for _, rule := range slices.Backward(rules) {
		if rule.pattern.MatchString(name) {
			return rule.state
		}
	}
	return filterUnmentioned
}

// bytesAsRunes makes a character of each byte, because git's patterns match bytes.
func bytesAsRunes(text string) string {
	runes := make([]rune, len(text))
	for i := range len(text) {
		runes[i] = rune(text[i])
	}
	return string(runes)
}

// globToken matches an escaped character, a run of stars, a bracket expression,
// or any one character.
var globToken = regexp.MustCompile(`\\.|\*+/?|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|.`)

// globToRegexp translates a pattern. One without a slash matches at any depth.
func globToRegexp(glob string) string {
	var re strings.Builder
	re.WriteString("(?s)^")
	if !strings.Contains(glob, "/") {
		re.WriteString("(?:.*/)?")
	}
	tokens := globToken.FindAllString(strings.TrimPrefix(glob, "/"), -1)
	for i, token := range tokens {
		isGlobstar := strings.HasPrefix(token, "**") && (i == 0 || strings.HasSuffix(tokens[i-1], "/"))
		switch {
		case isGlobstar && strings.HasSuffix(token, "/"):
			re.WriteString("(?:.*/)?")
		case isGlobstar && i == len(tokens)-1:
			re.WriteString(".*")
		case token[0] == '*':
			re.WriteString("[^/]*" + strings.TrimLeft(token, "*"))
		case token == "?":
			re.WriteString("[^/]")
		case strings.HasPrefix(token, "[!"), strings.HasPrefix(token, "[^"):
			re.WriteString("[^/" + token[2:])
		case token[0] == '[':
			re.WriteString(token)
		default:
			re.WriteString(regexp.QuoteMeta(strings.TrimPrefix(token, `\`)))
		}
	}
	return re.String() + "$"
}
