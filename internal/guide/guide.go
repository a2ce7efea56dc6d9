// Package guide writes the guide skill: the one small skill through which an
// agent finds those that load on demand.
//
// The guide's text depends only on the names of those skills, so an update
// never changes it. Nothing of a name gets into it but single words of letters
// and digits, in alphabetical order. A name therefore cannot leave the
// frontmatter, run a command or give an instruction.
package guide

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"math/bits"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/pkg/tokens"
)

// ListFile is the name, in the skills folder, of the list of on-demand skills.
const ListFile = "ON-DEMAND.md"

// A Guide describes the guide skill of a project.
type Guide struct {
	Dir      string // the skills folder: relative to the project, or absolute if Personal
	Personal bool
}

// Name returns the skill's name, which is all that Codex tells its model. The
// personal guide has its own, or it would hide the project's in Claude Code.
func (g Guide) Name() string {
	if g.Personal {
		return "find-more-personal-skills"
	}
	return "find-more-skills"
}

const marker = "<!-- skillpm generates this skill for those that load on demand; do not edit. -->"

// Each topic has a line of its own, so that git can merge two branches that
// add different ones. "internal" keeps installers from offering the guide.
const head = `---
name: %s
description: >-
  Finds more installed skills, which are not listed here. Use it before you start
  a task that no listed skill fits. Their topics include
%s  and others.
metadata:
  internal: true
---
` + marker + "\n"

const body = `
# Find a skill for the task

1. Run this command, with the task in a few words:

       skillpm match%[1]s "TASK"

   It prints the best skills first, and nothing if none fits. Load one with:

       skillpm show%[1]s NAME

2. If skillpm is not installed, search this list for the task's key words:

       %[2]s

   Each line gives a skill's name, file and description. The list may be long,
   so do not read it whole. Read the file of the skill that fits.
   %[3]s

3. Follow that skill. If none fits, try other words once, then go on without one.
`

// Text returns the guide's SKILL.md for the named skills, or "" if there are none.
func (g Guide) Text(names []string) string {
	if len(names) == 0 {
		return ""
	}
	var lines strings.Builder
	for _, topic := range Topics(names) {
		lines.WriteString("  " + topic + ",\n")
	}
	flag, where := "", "These paths start at the folder that holds skills.json."
	if g.Personal {
		flag, where = " -g", "These paths are absolute."
	}
	// A backtick in the folder's name could start inline shell. A glob's ? stands in for it.
	list := strings.ReplaceAll(path.Join(g.Dir, ListFile), "`", "?")
	return fmt.Sprintf(head, g.Name(), &lines) + fmt.Sprintf(body, flag, list, where)
}

// Description returns the description in the frontmatter of the guide's text.
func Description(text string) string {
	_, text, _ = strings.Cut(text, ">-\n")
	text, _, _ = strings.Cut(text, "\nmetadata:")
	return strings.Join(strings.Fields(text), " ")
}

// IsGenerated reports whether a SKILL.md is a guide, even one with a merge conflict.
func IsGenerated(data []byte) bool { return bytes.Contains(data, []byte(marker)) }

// variableLine matches the lines that differ between two guides, and git's conflict markers.
var variableLine = lazy.Regexp(`^([\pL\pN]+,|.*/` + regexp.QuoteMeta(ListFile) + `|[<=>|]{7}.*)$`)

// IsEdited reports whether a guide has a line that skillpm did not write.
func IsEdited(data []byte) bool {
	known := Guide{}.Text([]string{""}) + Guide{Personal: true}.Text([]string{""})
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		if line = strings.TrimSpace(line); !strings.Contains(known, line) && !variableLine().MatchString(line) {
			return true
		}
	}
	return false
}

const (
	maxTopicSize  = 18  // in bytes; a longer word of Chinese could be a sentence
	maxTopicsCost = 100 // in tokens, commas included
)

// filler lists words that are common in names, and say nothing of a topic.
var filler = strings.Fields(`advanced advisor agent agents an and assistant basics best builder by create creator cs expert for from generator get guide
	helper how in manager master my new of on or ops pattern patterns practices pro recipe senior set skill skills specialist the to tool toolkit tools use using with`)

// Topics returns the most common words of names, in alphabetical order.
//
// A word's rank depends only on the order of magnitude of its count, and on its
// hash. So one more skill seldom changes the result, once the limit is reached.
func Topics(names []string) []string {
	counts := map[string]uint{}
	for _, name := range names {
		for word := range strings.FieldsFuncSeq(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if len(word) > 1 && len(word) <= maxTopicSize && strings.ContainsFunc(word, unicode.IsLetter) && !slices.Contains(filler, word) {
				counts[word]++
			}
		}
	}
	hash := func(word string) uint32 { return crc32.ChecksumIEEE([]byte(word)) }
	words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(bits.Len(counts[b])-bits.Len(counts[a]), cmp.Compare(hash(a), hash(b)), strings.Compare(a, b))
	})
	cost := 0
	for i, word := range words {
		if cost += tokens.Count(" " + word + ","); cost > maxTopicsCost {
			words = words[:i]
			break
		}
	}
	slices.Sort(words)
	return words
}
