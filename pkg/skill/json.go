package skill

import (
	"encoding/json"

	"go.yaml.in/yaml/v3"

	"github.com/skillpm/skillpm/internal/text/yamlnode"
)

// Frontmatter returns the whole frontmatter as a JSON object with sorted keys.
// A value that JSON has no form for, such as a date, is the text as written.
func (d *Document) Frontmatter() (json.RawMessage, error) {
	return json.Marshal(jsonNode{d.YAML.Root})
}

type jsonNode struct{ node *yaml.Node }

func (j jsonNode) MarshalJSON() ([]byte, error) {
	n := yamlnode.Unalias(j.node)
	switch n.Kind {
	case yaml.MappingNode:
		object := map[string]jsonNode{}
		for _, f := range yamlnode.Fields(n) {
			object[f.Key.Value] = jsonNode{f.Value}
		}
		return json.Marshal(object)
	case yaml.SequenceNode:
		list := make([]jsonNode, len(n.Content))
		for i, item := range n.Content {
			list[i] = jsonNode{item}
		}
		return json.Marshal(list)
	}
	switch n.Tag {
	case "!!null", "!!bool", "!!int", "!!float":
		var scalar any
		if n.Decode(&scalar) == nil {
			if data, err := json.Marshal(scalar); err == nil {
				return data, nil
			}
		}
	}
	return json.Marshal(n.Value)
}
