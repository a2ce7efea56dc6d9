package mcpserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpm/skillpm/internal/guide"
	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/tokens"
)

// DefaultBudget is the most tokens in the answer to tools/list, unless the user
// sets another budget.
const DefaultBudget = 2000

// maxTextBytes bounds a description and the instructions. Claude Code cuts both
// at 2,048 characters, or at 4,096 in later versions.
const maxTextBytes = 2000

// envelopeTokens covers the members that the protocol puts around the tools.
const envelopeTokens = 70

const noIndex = "Loads a skill's instructions."

// A listing is the answer to tools/list.
type listing struct{ use, find, read *mcp.Tool }

// newListing returns the tools with no index. If terse, they do not explain
// their arguments.
func newListing(terse bool) listing {
	l := listing{
		use:  newTool[useSkillArgs](useSkillTool, noIndex, terse),
		find: newTool[findSkillsArgs](findSkillsTool, "Searches all skills, listed or not, for a task.", terse),
		read: newTool[readSkillFileArgs](readSkillFileTool, "Reads a file or folder of a skill.", terse),
	}
	// Without this, Claude Code shows the model only a tool's name until it asks for more.
	l.use.Meta = mcp.Meta{"anthropic/alwaysLoad": true}
	l.find.Meta = l.use.Meta
	return l
}

func newTool[Args any](name, description string, terse bool) *mcp.Tool {
	schema, err := jsonschema.For[Args](nil)
	if err != nil {
		panic(err) // only a type that has no JSON form can fail
	}
	for _, property := range schema.Properties {
		property.Minimum, property.Maximum = nil, nil // those of a Go type are noise to a model
		if terse {
			property.Description = ""
		}
	}
	annotations := &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)}
	if terse {
		schema.AdditionalProperties, annotations.OpenWorldHint = nil, nil
	}
	return &mcp.Tool{Name: name, Description: description, InputSchema: schema, Annotations: annotations}
}

func (l listing) String() string {
	data, err := json.Marshal([]*mcp.Tool{l.find, l.read, l.use})
	if err != nil {
		panic(err) // only a type that has no JSON form can fail
	}
	return string(data)
}

func (l listing) cost() int { return tokens.Count(l.String()) + envelopeTokens }

// smallestBudget is the cost of the tools alone.
func smallestBudget() int { return newListing(true).cost() }

// listing returns the fullest listing within a budget of at least smallestBudget.
// The index is the description of use_skill.
func (s *snapshot) listing(budget int, brief bool) listing {
	l := newListing(false)
	if l.cost() > budget/2 {
		l = newListing(true)
	}
	opts := catalog.IndexOptions{Brief: brief, Tool: useSkillTool, SearchTool: findSkillsTool, MaxBytes: maxTextBytes}
	// The index costs a little more once it is quoted in JSON.
	for opts.Budget = budget - l.cost(); opts.Budget > 0; opts.Budget -= l.cost() - budget {
		index, err := catalog.FormatIndex(s.listed, opts)
		if err != nil {
			break // there is no room for an index, and the instructions say how to search
		}
		l.use.Description = cmp.Or(index, noIndex)
		if l.cost() <= budget {
			s.addEnum(l, budget)
			return l
		}
	}
	l.use.Description = noIndex
	return l
}

// addEnum limits the name to those of the skills, if the index has them all and
// there is room. A partial enum would keep a model from loading the other skills.
func (s *snapshot) addEnum(l listing, budget int) {
	if len(s.onDemand) > 0 || strings.Count(l.use.Description, "\n- ") != len(s.listed) {
		return
	}
	name := l.use.InputSchema.(*jsonschema.Schema).Properties["name"]
	for _, e := range s.listed {
		name.Enum = append(name.Enum, e.Name)
	}
	if l.cost() > budget {
		name.Enum = nil
	}
}

// instructions returns what an agent needs even if its client hides the tools'
// descriptions. It names the skills or their topics if that fits in room tokens.
// A client reads the instructions only once.
func (s *snapshot) instructions(room int) string {
	const how = "Skills are instructions for particular tasks. Before you start a task, call " + findSkillsTool +
		" with the task in a few words. If a skill fits, load it with " + useSkillTool + " and follow it."
	var texts []string
	if len(s.forwards) > 0 && len(s.onDemand) == 0 {
		texts = append(texts, fmt.Sprintf("%s The skills are: %s.", how, printable.Line(strings.Join(s.forwards, ", "))))
	}
	if topics := guide.Topics(s.forwards); len(topics) > 0 {
		texts = append(texts, fmt.Sprintf("%s Their topics include %s.", how, strings.Join(topics, ", ")))
	}
	for _, text := range texts {
		if len(text) <= maxTextBytes/2 && tokens.Count(text) <= room {
			return text
		}
	}
	return how
}
