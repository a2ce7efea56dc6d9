package skill

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/internal/text/yamlnode"
)

// requirements lists the distinct items of values, each of which is nil, a
// comma-separated string or a list of those.
func requirements(values ...*yaml.Node) []string {
	var items []string
	seen := map[string]bool{}
	for _, value := range values {
		if value == nil || value.Kind == yaml.MappingNode {
			continue
		}
		for _, n := range slices.Concat([]*yaml.Node{value}, value.Content) {
			for _, item := range splitRequirements(scalarText(yamlnode.Unalias(n))) {
				if !seen[item] {
					items, seen[item] = append(items, item), true
				}
			}
		}
	}
	return items
}

// A name such as "3d-print" starts with a digit too, so a bare version must
// be a whole word.
var continuesRange = lazy.Regexp(`^(?:[<>=!~^]|v?\d+(?:\.[\dxX*]+)*(?:\s|$))`)

// splitRequirements splits at commas, except inside a range such as "a@>=1.0,
// <2".
func splitRequirements(list string) []string {
	var items []string
	for part := range strings.SplitSeq(list, ",") {
		part = strings.TrimSpace(part)
		switch last := len(items) - 1; {
		case part == "":
		case last >= 0 && strings.Contains(items[last], "@") && continuesRange().MatchString(part):
			items[last] += ", " + part
		default:
			items = append(items, part)
		}
	}
	return items
}
