package skill

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/internal/text/textpos"
	"github.com/skillpm/skillpm/internal/text/yamlnode"
)

// documentRunners parses a SKILL.md, and finds the parts of it that need
// approval.
func (in *inspector) documentRunners(data []byte) []runner {
	var runners []runner
	if bytes.Contains(data, []byte("!`")) || bytes.Contains(data, []byte("```!")) {
		runners = inlineCommands(strings.ReplaceAll(string(data), "\r\n", "\n"))
	}
	if !mayHaveKeys(data) {
		return runners
	}
	d, err := Parse(data)
	if err != nil {
		return append(runners, in.unparsedRunners(strings.ReplaceAll(string(data), "\r\n", "\n"))...)
	}
	if strings.Contains(d.block, `\u`) || strings.Contains(d.block, `\U`) {
		runners = append(runners, escapedHidden(d.YAML.Root)...)
	}
	sawHooks := false
	for _, f := range yamlnode.Fields(d.YAML.Root) {
		switch key := strings.ToLower(f.Key.Value); {
		case len(f.Value.Content) == 0 && scalarText(f.Value) == "":
		case key == "allowed-tools":
			in.can(AllowedTools)
		case key == "hooks":
			runners, sawHooks = append(runners, runner{Hooks, f.Key.Line, f.Key.Column, canonical(f.Value)}), true
		}
	}
	// An agent's parser may see a key where this one saw the inside of a string.
	if !sawHooks && strings.Contains(d.block, "hooks") && hooksAtMargin().MatchString(d.block) {
		runners = append(runners, runner{Hooks, d.FenceLine, 1, d.block})
	}
	return runners
}

// mayHaveKeys is a quick check that avoids parsing most documents. Without a
// backslash, YAML can only spell these keys and characters literally.
func mayHaveKeys(data []byte) bool {
	block, _, _ := bytes.Cut(bytes.TrimLeft(data, byteOrderMark+" \t\r\n"), []byte("\n"+fence+"\n"))
	block = bytes.ToLower(block)
	return bytes.Contains(block, []byte("hooks")) || bytes.Contains(block, []byte("allowed-tools")) || bytes.ContainsAny(block, "\\\x00")
}

var (
	hooksAtMargin = lazy.Regexp(`(?m)^["']?hooks["']?[ \t]*:\s*(?:\n[ \t]+\S|[{\[]\s*[^\s}\]])`)
	maybeHooks    = lazy.Regexp(`(?i)hooks["']?\s*:|\\[xu][0-9a-f]{2}`)
)

// unparsedRunners checks a document that Parse refused, since an agent may
// accept it.
func (in *inspector) unparsedRunners(text string) []runner {
	rest, ok := strings.CutPrefix(strings.TrimLeft(text, byteOrderMark+" \t\r\n"), fence)
	if !ok {
		return nil
	}
	block, _, _ := strings.Cut(rest, "\n"+fence+"\n")
	if strings.Contains(block, "allowed-tools") {
		in.can(AllowedTools)
	}
	if !maybeHooks().MatchString(block) {
		return nil
	}
	return []runner{{Hooks, 1, 1, strings.TrimSpace(block)}}
}

// canonical writes a value on one line, whatever its style, comments and aliases.
func canonical(n *yaml.Node) string {
	n = yamlnode.Unalias(n)
	var parts []string
	switch n.Kind {
	case yaml.MappingNode:
		for _, f := range yamlnode.Fields(n) {
			parts = append(parts, canonical(f.Key)+": "+canonical(f.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, canonical(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	if yamlnode.IsPlainWord(n.Value) {
		return n.Value
	}
	return strconv.Quote(n.Value)
}

// inlineCommands finds !`command` and ```! blocks. Claude Code looks for them
// in the raw text, so they count inside a code fence too.
func inlineCommands(text string) []runner {
	var runners []runner
	for _, form := range []struct{ open, close string }{{"!`", "`"}, {"```!", "```"}} {
		pos := textpos.NewCursor(text, 1)
		for at := 0; ; {
			i := strings.Index(text[at:], form.open)
			if i < 0 {
				break
			}
			start := at + i
			at = start + len(form.open)
			before, _ := utf8.DecodeLastRuneInString(text[:start])
			if form.close == "`" && start > 0 && !unicode.IsSpace(before) && before != '\uFEFF' {
				continue
			}
			command, _, closed := strings.Cut(text[at:], form.close)
			if command = strings.TrimSpace(command); command != "" && (closed || form.close != "`") {
				line, column := pos.At(start)
				runners = append(runners, runner{InlineShell, line, column, command})
			}
		}
	}
	return runners
}
