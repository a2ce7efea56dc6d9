package skill

import (
	"cmp"
	"fmt"
	"io/fs"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillpm/skillpm/internal/text/yamlnode"
	"github.com/skillpm/skillpm/pkg/tokens"
)

// A Document is a parsed SKILL.md. A text field is "" if its key is missing
// or holds a mapping or a list.
type Document struct {
	Name                   string
	Description            string
	WhenToUse              string
	Version                string // metadata.version, or else version; only ever shown
	DisableModelInvocation bool   // set by the frontmatter, or by [Document.ApplyPolicy]

	// License is the text of license, or else of metadata.license. The values of
	// a list or a mapping are joined by commas.
	License    string
	Deprecated *Deprecation // from metadata.deprecated; nil unless it is set

	// Requires holds the items of metadata.skillpm-requires, and then those of
	// metadata.openclaw.requires.skills.
	Requires []string

	Body     string // what follows the closing fence, trimmed, with CRLF read as LF
	BodyLine int    // the line of the file on which Body starts

	// YAML is the parsed frontmatter, for skillpm's own linter. Other programs
	// should use [Document.Frontmatter].
	YAML      yamlnode.Tree
	FenceLine int // the line of the opening "---"

	// The departures from the specification that Parse accepted.
	ByteOrderMark bool
	LeadingSpace  bool // white space before the opening "---"
	Recovered     []Recovery

	block string // the text between the fences
}

// Document parses the skill's SKILL.md, and applies its [PolicyFile].
func (fs Files) Document() (*Document, error) {
	f, ok := fs.Find(FileName)
	if !ok {
		return nil, errNoDocument
	}
	data, err := f.documentBytes()
	if err != nil {
		return nil, err
	}
	d, err := Parse(data)
	if err != nil {
		return nil, err
	}
	return d, d.ApplyPolicy(fs)
}

// PolicyFile is where a skill keeps its settings for Codex.
const PolicyFile = "agents/openai.yaml"

// ApplyPolicy sets DisableModelInvocation if files has a [PolicyFile] in which
// policy.allow_implicit_invocation is false. A file that is not YAML, or is
// over the limit for frontmatter, sets nothing.
func (d *Document) ApplyPolicy(files Files) error {
	f, ok := files.Find(PolicyFile)
	if !ok || f.Size > MaxFrontmatterSize {
		return nil
	}
	data, err := f.decoded().Bytes()
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", PolicyFile, err)
	}
	if settings := (Document{block: strings.ReplaceAll(string(data), "\r\n", "\n")}); settings.decode() == nil {
		switch strings.ToLower(scalarText(settings.YAML.Lookup("policy", "allow_implicit_invocation"))) {
		case "false", "no", "off":
			d.DisableModelInvocation = true
		}
	}
	return nil
}

var errNoDocument = fmt.Errorf("%s: %w", FileName, fs.ErrNotExist)

func (f File) documentBytes() ([]byte, error) {
	if err := CheckDocumentSize(f.Path, f.Size); err != nil {
		return nil, err
	}
	return f.Bytes()
}

// Tokens is what a skill costs in an agent's context.
type Tokens struct {
	Metadata int `json:"metadata"` // the name and description, which are always loaded
	Body     int `json:"body"`     // loaded when the skill is used
}

// Tokens counts the document. The first count loads the vocabulary.
func (d *Document) Tokens() Tokens {
	return Tokens{Metadata: d.MetadataTokens(), Body: tokens.Count(d.Body)}
}

// MetadataTokens is the Metadata of [Document.Tokens], without counting the body.
func (d *Document) MetadataTokens() int {
	return tokens.Count(d.Name) + tokens.Count(d.Description) + tokens.Count(d.WhenToUse)
}

func scalarText(n *yaml.Node) string {
	if n == nil || n.Kind != yaml.ScalarNode || n.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(n.Value)
}

// flatText is scalarText that also joins the values of a list or a mapping.
func flatText(n *yaml.Node) string {
	if n == nil || n.Kind == yaml.ScalarNode {
		return scalarText(n)
	}
	var values []string
	for i, item := range n.Content {
		if text := scalarText(item); text != "" && (n.Kind != yaml.MappingNode || i%2 == 1) {
			values = append(values, text)
		}
	}
	return strings.Join(values, ", ")
}

func (d *Document) readFields() {
	d.Name = scalarText(d.YAML.Lookup("name"))
	d.Description = scalarText(d.YAML.Lookup("description"))
	d.WhenToUse = scalarText(d.YAML.Lookup("when_to_use"))
	if d.Version = scalarText(d.YAML.Lookup("metadata", "version")); d.Version == "" {
		d.Version = scalarText(d.YAML.Lookup("version"))
	}
	switch strings.ToLower(scalarText(d.YAML.Lookup("disable-model-invocation"))) {
	case "true", "yes", "on":
		d.DisableModelInvocation = true
	}
	d.License = cmp.Or(flatText(d.YAML.Lookup("license")), flatText(d.YAML.Lookup("metadata", "license")))
	d.Deprecated = readDeprecation(d.YAML)
	d.Requires = requirements(d.YAML.Lookup("metadata", "skillpm-requires"), d.YAML.Lookup("metadata", "openclaw", "requires", "skills"))
}
