package skill

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/internal/text/textpos"
	"github.com/skillpm/skillpm/internal/text/yamlnode"
)

// Rename returns the SKILL.md in data with name as its name, and no other byte
// changed. If there is no name, a line for it goes first in the frontmatter.
func Rename(data []byte, name string) ([]byte, error) {
	d, err := Parse(data)
	if err != nil {
		return nil, err
	}
	if d.Name == name {
		return data, nil
	}
	text := string(data)
	var names []yamlnode.Field
	for _, f := range yamlnode.Fields(d.YAML.Root) {
		if f.Key.Value == "name" {
			names = append(names, f)
		}
	}
	if len(names) == 0 {
		names = []yamlnode.Field{{}}
	}
	// Agents differ on which of two equal keys counts, so each is changed.
	// Going backwards keeps the positions of the earlier ones.
	for _, f := range slices.Backward(names[max(0, len(names)-maxRepeatedNames):]) {
		edits := d.renamings(text, f, yamlnode.Quote(name))
		// Parse the result to check that the edit was right.
		i := slices.IndexFunc(edits, func(edit string) bool {
			after, err := Parse([]byte(edit))
			return err == nil && after.Name == name && sameButForName(d, after)
		})
		if i >= 0 {
			text = edits[i]
		}
	}
	if text == string(data) {
		return nil, fmt.Errorf("cannot change the name in %s without changing its other keys", FileName)
	}
	return []byte(text), nil
}

const maxRepeatedNames = 8

// writtenValues match the ways that a value may be written, from its start.
var writtenValues = []func() *regexp.Regexp{
	lazy.Regexp(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`),
	lazy.Regexp(`^(?:[^\s#]|\S#|[ \t]+[^\s#])*`),
	lazy.Regexp(`^[^,}\r\n]*[^,}\s]`), // within { }
}

// renamings returns the edits that might set key to the value, smallest first.
// If key is zero, the edit adds it.
func (d *Document) renamings(text string, key yamlnode.Field, value string) []string {
	var edits []string
	if key.Key != nil {
		start := textpos.Offset(text, key.Value.Line, key.Value.Column)
		for _, pattern := range writtenValues {
			if old := pattern().FindString(text[start:]); old != "" {
				edits = append(edits, text[:start]+value+text[start+len(old):])
			}
		}
		if e, ok := entryAt(text, textpos.Offset(text, key.Key.Line, 1)); ok {
			edits = append(edits, text[:e.start]+value+text[e.end:], text[:e.start]+" "+value+text[e.end:])
		}
	}
	first := textpos.Offset(text, d.FenceLine+1, 1)
	lineEnd := text[len(strings.TrimRight(text[:first], "\r\n")):first]
	edits = append(edits, text[:first]+strings.Repeat(" ", d.YAML.Root.Column-1)+"name: "+value+lineEnd+text[first:])
	if root := textpos.Offset(text, d.YAML.Root.Line, d.YAML.Root.Column); strings.HasPrefix(text[root:], "{") {
		edits = append(edits, text[:root+1]+"name: "+value+", "+text[root+1:])
	}
	return edits
}

func sameButForName(a, b *Document) bool {
	others := func(d *Document) string {
		var all strings.Builder
		for _, f := range yamlnode.Fields(d.YAML.Root) {
			if f.Key.Value != "name" {
				fmt.Fprintf(&all, "%q:%s", f.Key.Value, canonical(f.Value))
			}
		}
		return all.String()
	}
	return a.Body == b.Body && others(a) == others(b)
}
