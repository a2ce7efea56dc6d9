package lint

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/skillpm/skillpm/internal/text/yamlnode"
)

// A shape describes the values that a key allows, as messages word it.
type shape string

const (
	anything   shape = "anything"
	text       shape = "text"
	textOrList shape = "text or a list"
	boolean    shape = "true or false"
	mapping    shape = "a mapping of keys to values"
)

func (s shape) fits(n *yaml.Node) bool {
	switch {
	case s == anything || n.Tag == "!!null":
		return true
	case s == mapping:
		return n.Kind == yaml.MappingNode
	case s == boolean:
		return n.Tag == "!!bool"
	case s == textOrList && n.Kind == yaml.SequenceNode:
		return true
	}
	return n.Tag == "!!str"
}

func describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case n.Tag == "!!int" || n.Tag == "!!float":
		return "a number"
	case n.Tag == "!!bool":
		return "a boolean"
	case n.Tag == "!!timestamp":
		return "a date"
	case n.Tag == "!!null":
		return "nothing"
	case n.Tag != "!!str":
		return "a value of the type " + quote(n.Tag)
	}
	return "text"
}

type knownKey struct {
	name          string
	shape         shape
	inSpec, prose bool
}

var knownKeys = []knownKey{
	{name: "name", shape: text, inSpec: true},
	{name: "description", shape: text, inSpec: true, prose: true},
	{name: "license", shape: text, inSpec: true},
	{name: "compatibility", shape: text, inSpec: true, prose: true},
	{name: "allowed-tools", shape: textOrList, inSpec: true},
	{name: "metadata", shape: mapping, inSpec: true},

	{name: "disable-model-invocation", shape: boolean},
	{name: "user-invocable", shape: boolean},
	{name: "background", shape: boolean},
	{name: "when_to_use", shape: text, prose: true},
	{name: "argument-hint", shape: anything, prose: true}, // UnquotedValue checks its type
	{name: "model", shape: text},
	{name: "agent", shape: text},
	{name: "context", shape: text},
	{name: "effort", shape: text},
	{name: "shell", shape: text},
	{name: "icon", shape: text},
	{name: "color", shape: text},
	{name: "disallowed-tools", shape: textOrList},
	{name: "arguments", shape: textOrList},
	{name: "paths", shape: textOrList},
	{name: "globs", shape: textOrList},
	{name: "priority", shape: anything},
	{name: "hooks", shape: mapping},
}

const requiresKey = "skillpm-requires"

func (c *checker) checkKeys() {
	fields, present := yamlnode.Fields(c.doc.YAML.Root), map[string]bool{}
	for _, f := range fields {
		present[f.Key.Value] = true
	}
	for _, f := range fields {
		key := knownKey{name: f.Key.Value, shape: anything}
		if i := slices.IndexFunc(knownKeys, func(k knownKey) bool { return k.name == key.name }); i >= 0 {
			key = knownKeys[i]
			c.checkLostText(f, key.prose)
		} else {
			c.checkSpelling(f.Key, present)
		}
		if !key.inSpec {
			c.add(NotInSpec, positionOf(f.Key), "%s is not a key of the specification: move it under metadata", quote(key.name))
		}
		if !key.shape.fits(f.Value) {
			c.reportType(key, f.Value)
		}
	}
	if tools := c.doc.YAML.Lookup("allowed-tools"); tools != nil && tools.Kind == yaml.SequenceNode {
		c.add(NotInSpec, positionOf(tools), "the specification has allowed-tools as text: separate the tools with spaces")
	}
	c.checkMetadata()
}

func (c *checker) reportType(key knownKey, value *yaml.Node) {
	rule, fix := VendorFieldType, "put it in double quotes"
	if key.inSpec {
		rule = FieldType
	}
	switch key.shape {
	case boolean:
		fix = "write one of those, without quotes"
	case mapping:
		fix = "write indented `key: value` lines under it"
	}
	c.add(rule, positionOf(value), "%s is read as %s but must be %s: %s", key.name, describe(value), key.shape, fix)
}

func (c *checker) checkMetadata() {
	for _, f := range yamlnode.Fields(c.doc.YAML.Lookup("metadata")) {
		switch name := f.Key.Value; {
		case name == requiresKey && !textOrList.fits(f.Value):
			c.reportType(knownKey{name: "metadata." + name, shape: text}, f.Value)
		case name != requiresKey && isTypoOf(name, requiresKey):
			c.add(MisspeltKey, positionOf(f.Key), "skillpm does not read %s: did you mean %s?", quote(name), requiresKey)
		}
		if f.Value.Tag != "!!str" {
			c.add(NotInSpec, positionOf(f.Value), "the specification has only text in metadata, and %s is %s: make it a quoted string", quote(f.Key.Value), describe(f.Value))
		}
	}
}
