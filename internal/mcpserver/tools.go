package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/catalog"
)

const useSkillTool = "use_skill"

// part holds the arguments with which both loading tools ask for a section or
// an outline.
type part struct {
	Section section `json:"section,omitempty" jsonschema:"load only the section with this title or number"`
	TOC     bool    `json:"toc,omitempty" jsonschema:"list the sections and their cost instead"`
	Budget  uint32  `json:"budget,omitempty" jsonschema:"the most tokens to return"`
}

// A section is a title or a number. Models send a number bare as often as quoted.
type section string

func (s *section) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, new(uint)) == nil && string(data) != "null" {
		*s = section(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

func (p part) options(file string) catalog.LoadOptions {
	return catalog.LoadOptions{File: file, Section: string(p.Section), Contents: p.TOC, Budget: int(p.Budget)}
}

type useSkillArgs struct {
	Name string `json:"name"`
	part
}

type findSkillsArgs struct {
	Query string `json:"query" jsonschema:"the task, in a few words or a sentence"`
	Limit uint16 `json:"limit,omitempty" jsonschema:"the most skills to list"`
}

type readSkillFileArgs struct {
	Name string `json:"name" jsonschema:"the skill"`
	Path string `json:"path" jsonschema:"relative to the skill's folder"`
	part
}

func (s *server) addTools() {
	find := newTool("find_skills", "Lists the skills that fit a task, best first, with scores.", schemaOf[findSkillsArgs]())
	s.mcp.AddTool(find, handle(func(args findSkillsArgs) (string, error) {
		if args.Query == "" {
			return "", errors.New("query is required")
		}
		text, err := s.catalog.Load().ListMatches(args.Query, catalog.MatchOptions{Limit: int(args.Limit)})
		return cmp.Or(text, "No skill fits this task."), err
	}))

	read := newTool("read_skill_file", "Reads a file that a skill refers to, or lists one of its folders.", schemaOf[readSkillFileArgs]())
	s.mcp.AddTool(read, handle(func(args readSkillFileArgs) (string, error) {
		if args.Path == "" {
			return "", errors.New("path is required")
		}
		return s.catalog.Load().Load(args.Name, args.options(args.Path))
	}))
}

// setUseSkill adds or replaces the tool whose description is the index.
func (s *server) setUseSkill(c *catalog.Catalog, index string) {
	schema := schemaOf[useSkillArgs]()
	for _, sk := range c.Skills() {
		schema.Properties["name"].Enum = append(schema.Properties["name"].Enum, sk.Name)
	}
	tool := newTool(useSkillTool, cmp.Or(index, "Loads a skill's instructions. There are no skills yet."), schema)
	s.mcp.AddTool(tool, handle(func(args useSkillArgs) (string, error) {
		return s.catalog.Load().Load(args.Name, args.options(""))
	}))
}

func newTool(name, description string, input *jsonschema.Schema) *mcp.Tool {
	return &mcp.Tool{
		Name:        name,
		Description: description,
		InputSchema: input,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)},
	}
}

func schemaOf[Args any]() *jsonschema.Schema {
	schema, err := jsonschema.For[Args](nil)
	if err != nil {
		panic(err) // only a type that has no JSON form can fail
	}
	for _, property := range schema.Properties {
		property.Maximum = nil // that of a Go type is noise to a model
	}
	return schema
}

// handle decodes a tool's arguments itself. The SDK would reject a name that is
// not in the enum, without telling the model the nearest one.
func handle[Args any](answer func(Args) (string, error)) mcp.ToolHandler {
	return func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var args Args
		var result mcp.CallToolResult
		decoder := json.NewDecoder(bytes.NewReader(req.Params.Arguments))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&args); err != nil {
			result.SetError(fmt.Errorf("the arguments do not fit the schema of %s: %w", req.Params.Name, err))
		} else if text, err := answer(args); err != nil {
			result.SetError(errors.New(printable.Line(err.Error())))
		} else {
			result.Content = []mcp.Content{&mcp.TextContent{Text: text}}
		}
		return &result, nil
	}
}
