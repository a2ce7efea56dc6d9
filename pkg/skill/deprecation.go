package skill

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillpm/skillpm/internal/text/yamlnode"
)

// A Deprecation is a publisher's notice that a skill should no longer be used.
// Both fields are the publisher's own text, on one line, and either may be empty.
type Deprecation struct {
	Message   string `json:"message,omitempty"`
	Successor string `json:"successor,omitempty"`
}

// String returns the message and the successor in one line, which may be empty.
func (d Deprecation) String() string {
	if d.Successor == "" {
		return d.Message
	}
	return strings.TrimPrefix(strings.TrimSuffix(d.Message, ".")+"; its successor is "+d.Successor, "; ")
}

// maxNotice is how many characters are kept of each field of a Deprecation.
const maxNotice = 300

// successorKeys are the spellings in use. No specification has one.
var successorKeys = strings.Fields("successor replaced-by replaced_by replacedBy replacement superseded-by superseded_by supersededBy redirect")

// readDeprecation reads metadata.deprecated, which is true, a message, or a
// mapping with a message and a successor. The successor may also stand beside it.
func readDeprecation(front yamlnode.Tree) *Deprecation {
	first := func(parent []string, keys ...string) string {
		for _, key := range keys {
			if text := flatText(front.Lookup(append(parent, key)...)); text != "" {
				return shorten(strings.Join(strings.Fields(text), " "))
			}
		}
		return ""
	}
	beside, within := []string{"metadata"}, []string{"metadata", "deprecated"}
	d := &Deprecation{Message: first(beside, "deprecated"), Successor: first(beside, successorKeys...)}
	if n := front.Lookup(within...); n != nil && n.Kind == yaml.MappingNode && len(n.Content) > 0 {
		if successor := first(within, successorKeys...); successor != "" {
			d.Successor = successor
		}
		d.Message = first(within, "message", "reason")
		return d
	}
	switch strings.ToLower(d.Message) {
	case "false", "no", "off", "0":
		return nil
	case "":
		if !strings.EqualFold(first(beside, "status"), "deprecated") {
			return nil
		}
	case "true", "yes", "on", "1":
		d.Message = first(beside, "deprecation-message", "deprecation_message", "deprecated-reason", "deprecated_reason")
	}
	return d
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > maxNotice {
		return string(runes[:maxNotice-1]) + "…"
	}
	return text
}
