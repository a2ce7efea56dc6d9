// Package yamlnode reads parsed YAML as agents do, with aliases, merges and
// repeated keys.
package yamlnode

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/skillpm/skillpm/internal/text/lazy"
)

// A Tree is a YAML mapping whose nodes have the line numbers of their file.
type Tree struct{ Root *yaml.Node }

// A Field is one key of a mapping, and its value. Neither is an alias.
type Field struct{ Key, Value *yaml.Node }

// Fields lists the keys of a mapping, repeated ones too.
// Those merged in by "<<" come first, so the last of a name is the one that counts.
func Fields(mapping *yaml.Node) []Field {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	var merged []Field
	own := make([]Field, 0, len(mapping.Content)/2)
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := Unalias(pair[0]), Unalias(pair[1])
		switch {
		case key.Tag != "!!merge":
			own = append(own, Field{key, value})
		case value.Kind == yaml.SequenceNode:
			for _, item := range slices.Backward(value.Content) {
				merged = append(merged, Fields(Unalias(item))...)
			}
		default:
			merged = append(merged, Fields(value)...)
		}
	}
	return slices.Insert(own, 0, merged...)
}

// Unalias returns the node that n stands for.
func Unalias(n *yaml.Node) *yaml.Node {
	if n.Alias != nil {
		return n.Alias
	}
	return n
}

// Lookup returns the value at a path of keys below the root, or nil.
func (t Tree) Lookup(keys ...string) *yaml.Node {
	n := t.Root
	for _, key := range keys {
		fields := Fields(n)
		n = nil
		for _, f := range fields {
			if f.Key.Value == key {
				n = f.Value
			}
		}
	}
	return n
}

var (
	plainWord     = lazy.Regexp(`^\pL[\pL\pN_.-]*$`)
	yaml11Keyword = lazy.Regexp(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

// Quote returns text as a value that every YAML parser reads as that text.
func Quote(text string) string {
	if IsPlainWord(text) && !yaml11Keyword().MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

// IsPlainWord reports whether text is one word that starts with a letter.
func IsPlainWord(text string) bool { return plainWord().MatchString(text) }
