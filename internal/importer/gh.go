package importer

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillpm/skillpm/internal/lineends"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// `gh skill` keeps its record in the metadata of each SKILL.md. To put it there
// it decodes the frontmatter and encodes it again, which sorts the keys, drops
// comments and turns a version of 1.10 into 1.1. It also drops the blank lines
// before the body, and ends the body with a newline.

var ghKeys = []string{"github-repo", "github-path", "github-ref", "github-tree-sha", "github-pinned", "github-owner", "github-sha"}

// GhRecord returns the record that `gh skill` left in the copy, if it did.
func (c *Copy) GhRecord() (Record, bool) {
	doc, err := c.Files.Document()
	if err != nil {
		return Record{}, false
	}
	value := func(key string) string {
		if n := doc.YAML.Lookup("metadata", "github-"+key); n != nil {
			return n.Value
		}
		return ""
	}
	repo := value("repo")
	if repo == "" || value("tree-sha") == "" {
		return Record{}, false
	}
	if !strings.Contains(repo, "/") {
		repo = value("owner") + "/" + repo
	}
	r := Record{Tool: Gh, Name: c.Name, Folder: c.Name, Tree: source.ID(value("tree-sha"))}
	ref, isTag := strings.CutPrefix(strings.TrimPrefix(value("ref"), "refs/heads/"), "refs/tags/")
	if isTag && value("pinned") == "" {
		r.Range = manifest.Latest
	}
	r.Source, r.Err = gitSource(repo, ref, cmp.Or(value("path"), "."))
	return r, true
}

// undoGh returns the SKILL.md in installed as it would be if `gh skill` had not
// rewritten it. Only the user's own edits then set it apart from upstream.
func undoGh(installed, upstream []byte) []byte {
	ours, theirs := splitDocument(lineends.ToLF(installed)), splitDocument(lineends.ToLF(upstream))
	front := withoutGhKeys(ours.front)
	if sameYAML(front, withoutGhKeys(theirs.front)) {
		front = theirs.front
	}
	body := ours.body
	if bytes.Equal(bytes.TrimSuffix(body, []byte("\n")), bytes.TrimSuffix(theirs.body, []byte("\n"))) {
		body = theirs.body
	}
	if text := slices.Concat(front, theirs.fence, body); !bytes.Equal(text, lineends.ToLF(upstream)) {
		return text
	}
	return upstream
}

// A document is a SKILL.md in three parts. The fence is the line that closes
// the frontmatter, with the blank lines after it.
type document struct{ front, fence, body []byte }

func splitDocument(text []byte) document {
	start := bytes.Index(text, []byte("---")) + 1
	front, rest, ok := bytes.Cut(text[start:], []byte("\n---"))
	if !ok {
		return document{body: text}
	}
	end, body := start+len(front)+1, bytes.TrimLeft(rest, "\n")
	return document{text[:end], text[end : len(text)-len(body)], body}
}

// withoutGhKeys removes the lines of the record, and a metadata key that has nothing else.
func withoutGhKeys(front []byte) []byte {
	lines := slices.DeleteFunc(slices.Collect(bytes.Lines(front)), func(line []byte) bool {
		key, _, _ := bytes.Cut(bytes.TrimSpace(line), []byte(":"))
		return line[0] == ' ' && slices.Contains(ghKeys, string(key))
	})
	i := slices.IndexFunc(lines, func(line []byte) bool { return string(bytes.TrimRight(line, " {}\n")) == "metadata:" })
	if i >= 0 && (i+1 == len(lines) || lines[i+1][0] != ' ') {
		lines = slices.Delete(lines, i, i+1)
	}
	return slices.Concat(lines...)
}

// sameYAML reports whether two texts are the same once decoded and encoded again.
func sameYAML(a, b []byte) bool {
	rewritten := func(text []byte) []byte {
		var value map[string]any
		if len(text) > skill.MaxFrontmatterSize || yaml.Unmarshal(text, &value) != nil {
			return text
		}
		text, _ = yaml.Marshal(value) // whatever was decoded can be encoded
		return text
	}
	return bytes.Equal(rewritten(a), rewritten(b))
}
