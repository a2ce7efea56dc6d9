package mcpserver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/skill"
)

const extensionID = "io.modelcontextprotocol/skills"

// The extension does not require a client to accept a skill over these limits.
const (
	maxResources  = 512
	maxSkillBytes = 16 << 20
)

// An entry lets a client register a skill, and verify each file that it reads.
type entry struct {
	URI         string          `json:"uri"`
	Frontmatter json.RawMessage `json:"frontmatter"`
	Resources   []resource      `json:"resources"`
}

type resource struct {
	URI    string `json:"uri"`
	Digest string `json:"digest"`
	Size   int64  `json:"size"`
}

// A result has the members that the protocol asks of every result.
type result struct {
	mcp.ResultBase
	mcp.Cacheable
	ResultType string `json:"resultType"`
}

func complete() result { return result{Cacheable: uncached, ResultType: "complete"} }

type listResult struct {
	result
	Skills []entry `json:"skills"`
}

type getParams struct {
	mcp.ParamsBase
	URI string `json:"uri"`
}

type getResult struct {
	result
	Skill entry `json:"skill"`
}

func (s *server) addExtension() error {
	template := &mcp.ResourceTemplate{Name: "skill-file", Description: "A file of a skill", URITemplate: scheme + "{+path}"}
	s.mcp.AddResourceTemplate(template, s.readResource)
	return errors.Join(
		mcp.AddReceivingCustomMethod(s.mcp, "skills/list", s.listSkills),
		mcp.AddReceivingCustomMethod(s.mcp, "skills/get", s.getSkill),
	)
}

func (s *server) listSkills(context.Context, *mcp.ServerSession, *mcp.ParamsBase) (*listResult, error) {
	list := &listResult{complete(), []entry{}}
	for _, sk := range s.snapshot.Load().listedSkills() {
		if e, err := newEntry(sk); err != nil {
			s.warnOnce(fmt.Errorf("%s is served by the tools, but not by the skills extension: %w", sk.Name, err))
		} else {
			list.Skills = append(list.Skills, e)
		}
	}
	return list, nil
}

func (s *server) getSkill(_ context.Context, _ *mcp.ServerSession, params *getParams) (*getResult, error) {
	if params == nil {
		return nil, invalidParams("uri is required")
	}
	sk, file, ok := s.locate(params.URI)
	if !ok || file != skill.FileName {
		return nil, invalidParams("%q is not the SKILL.md of a skill served here", params.URI)
	}
	e, err := newEntry(sk)
	if err != nil {
		return nil, invalidParams("%q is not served: %v", params.URI, err)
	}
	return &getResult{complete(), e}, nil
}

func invalidParams(format string, args ...any) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: errorLine(fmt.Sprintf(format, args...))}
}

func newEntry(sk *catalog.Skill) (entry, error) {
	if err := checkConforms(sk); err != nil {
		return entry{}, err
	}
	frontmatter, err := sk.Document.Frontmatter()
	if err != nil {
		return entry{}, err
	}
	files, err := skill.ReadFolder(sk.FS)
	if err != nil {
		return entry{}, err
	}
	e := entry{URI: fileURI(sk, skill.FileName), Frontmatter: frontmatter}
	var total int64
	for _, f := range files {
		if total += f.Size; total > maxSkillBytes || len(files) > maxResources {
			return entry{}, &skill.LimitError{What: "it", Limit: "512 files and 16 MiB"}
		}
		digest := sha256.New()
		size, err := f.WriteTo(digest)
		if err != nil {
			return entry{}, err
		}
		e.Resources = append(e.Resources, resource{fileURI(sk, f.Path), fmt.Sprintf("sha256:%x", digest.Sum(nil)), size})
	}
	return e, nil
}
