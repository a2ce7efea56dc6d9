package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"net/url"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillpm/skillpm/internal/text/printable"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/skill"
)

const (
	scheme       = "skill://"
	markdownType = "text/markdown"
)

// checkConforms reports why a client would refuse the skill. The extension
// serves only skills that follow the Agent Skills specification.
func checkConforms(sk *catalog.Skill) error {
	doc := sk.Document
	if err := skill.CheckName(doc.Name); err != nil {
		return fmt.Errorf("its name breaks the specification: %w", err)
	}
	if _, err := url.Parse(fileURI(sk, skill.FileName)); err != nil {
		return errors.New("its folder's name cannot start a URI")
	}
	switch {
	case len(doc.Recovered) > 0 || doc.LeadingSpace:
		return errors.New("it does not start with valid YAML frontmatter")
	case utf8.RuneCountInString(doc.Description) > 1024:
		return errors.New("its description is over 1,024 characters")
	}
	return nil
}

// root returns the path of a skill in its URI. The path must end in the
// frontmatter's name. If the folder has another name, that comes first.
func root(sk *catalog.Skill) string {
	if sk.Document.Name == sk.Name {
		return sk.Name + "/"
	}
	return sk.Name + "/" + sk.Document.Name + "/"
}

func fileURI(sk *catalog.Skill, file string) string {
	return scheme + strings.ReplaceAll(url.PathEscape(root(sk)+file), "%2F", "/")
}

// locate is the inverse of fileURI. The file need not exist.
func (s *server) locate(uri string) (sk *catalog.Skill, file string, ok bool) {
	escaped, ok := strings.CutPrefix(uri, scheme)
	whole, err := url.PathUnescape(escaped)
	if !ok || err != nil {
		return nil, "", false
	}
	name, _, _ := strings.Cut(whole, "/")
	c, err := s.openFor(name)
	if err == nil {
		sk, err = c.Skill(name)
	}
	if err != nil {
		return nil, "", false
	}
	file, ok = strings.CutPrefix(whole, root(sk))
	return sk, file, ok
}

// setResources keeps each listed skill's SKILL.md in the list of resources. Its other
// files are reached through the template.
func (s *server) setResources(now *snapshot) {
	current := map[string]string{}
	for _, sk := range now.listedSkills() {
		if checkConforms(sk) != nil {
			continue
		}
		uri, description := fileURI(sk, skill.FileName), printable.Text(sk.Description)
		current[uri] = description
		if s.resources[uri] != description {
			s.mcp.AddResource(&mcp.Resource{URI: uri, Name: sk.Document.Name, Description: description, MIMEType: markdownType}, s.readResource)
		}
	}
	for uri := range s.resources {
		if _, kept := current[uri]; !kept {
			s.mcp.RemoveResources(uri)
		}
	}
	s.resources = current
}

// readResource returns a file's exact bytes, which the client checks against a digest.
func (s *server) readResource(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri := req.Params.URI
	sk, name, ok := s.locate(uri)
	if !ok {
		return nil, mcp.ResourceNotFoundError(errorLine(uri))
	}
	files, err := skill.ReadFolder(sk.FS)
	if err != nil {
		return nil, err
	}
	f, ok := files.Find(name)
	if !ok {
		return nil, mcp.ResourceNotFoundError(errorLine(uri))
	}
	if f.Size > maxSkillBytes {
		return nil, invalidParams("%q is over the limit of 16 MiB", uri)
	}
	data, err := f.Bytes()
	if err != nil {
		return nil, err
	}

	contents := &mcp.ResourceContents{URI: uri, MIMEType: mime.TypeByExtension(path.Ext(name))}
	if f.IsMarkdown() {
		contents.MIMEType = markdownType
	}
	if utf8.Valid(data) {
		contents.Text = string(data)
	} else {
		contents.Blob = data
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
}
