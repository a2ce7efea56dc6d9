package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/catalog"
)

const (
	useSkillTool      = "use_skill"
	findSkillsTool    = "find_skills"
	readSkillFileTool = "read_skill_file"
)

// Limits on one call, so that its cost in tokens does not depend on the number of skills.
const (
	maxArgumentBytes = 256 << 10
	maxErrorBytes    = 2000
	maxMatches       = 20
	maxMatchTokens   = 2000
)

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

// setTools adds or replaces the tools. The caller holds s.mu, or is starting up.
func (s *server) setTools(l listing) {
	s.tools = l
	s.mcp.AddTool(l.find, handle(s.findSkills))
	s.mcp.AddTool(l.use, handle(func(args useSkillArgs) (string, error) { return s.load(args.Name, args.options("")) }))
	s.mcp.AddTool(l.read, handle(func(args readSkillFileArgs) (string, error) {
		if args.Path == "" {
			return "", errors.New("path is required")
		}
		return s.load(args.Name, args.options(args.Path))
	}))
}

func (s *server) load(name string, opts catalog.LoadOptions) (string, error) {
	c, err := s.openFor(name)
	if err != nil {
		return "", err
	}
	return c.Load(name, opts)
}

func (s *server) findSkills(args findSkillsArgs) (string, error) {
	if args.Query == "" {
		return "", errors.New("query is required")
	}
	if err := s.refresh(); err != nil {
		return "", err
	}
	text, err := s.snapshot.Load().catalog.ListMatches(args.Query, catalog.MatchOptions{
		Limit: min(int(args.Limit), maxMatches), Budget: maxMatchTokens, Caution: "These are weak matches. Load one only if its description fits.",
	})
	return cmp.Or(text, "No skill fits this task."), err
}

// handle decodes a tool's arguments itself. The SDK would reject a name that is
// not in the enum, without telling the model the nearest one.
func handle[Args any](answer func(Args) (string, error)) mcp.ToolHandler {
	return func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var args Args
		var result mcp.CallToolResult
		decoder := json.NewDecoder(bytes.NewReader(req.Params.Arguments))
		decoder.DisallowUnknownFields()
		if size := len(req.Params.Arguments); size > maxArgumentBytes {
			result.SetError(fmt.Errorf("the arguments have %d bytes, and the limit is %d", size, maxArgumentBytes))
		} else if err := decoder.Decode(&args); err != nil {
			result.SetError(errors.New(errorLine(fmt.Sprintf("the arguments do not fit the schema of %s: %v", req.Params.Name, err))))
		} else if text, err := answer(args); err != nil {
			result.SetError(errors.New(errorLine(err.Error())))
		} else {
			result.Content = []mcp.Content{&mcp.TextContent{Text: text}}
		}
		return &result, nil
	}
}

// errorLine makes a message safe and short, since it may quote the client's input.
func errorLine(message string) string { return printable.Line(printable.Clip(message, maxErrorBytes)) }
