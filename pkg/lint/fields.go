package lint

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/skillpm/skillpm/internal/text/yamlnode"
	"github.com/skillpm/skillpm/pkg/skill"
)

const (
	maxDescriptionLength   = 1024
	maxCompatibilityLength = 500
)

// required returns where a required key's value is, or would be. It reports
// false if the value is a mapping or a list, which is for FieldType to report.
func (c *checker) required(key string) (position, bool) {
	value := c.doc.YAML.Lookup(key)
	if value == nil {
		return position{skill.FileName, c.doc.FenceLine, 1}, true
	}
	return positionOf(value), !isCollection(value)
}

func (c *checker) checkName() {
	at, ok := c.required("name")
	c.report.nameAt = at
	name := c.doc.Name
	if !ok {
		return
	}
	if name == "" {
		c.add(NameMissing, at, "Gemini, OpenCode and Qwen drop a skill with no name: add `name: %s`", yamlnode.Quote(c.folder))
		return
	}
	switch length, err := utf8.RuneCountInString(name), skill.CheckName(name); {
	case length > skill.MaxNameLength:
		c.add(NameLength, at, "the name has %d characters, and Codex and Copilot drop a skill with over %d: shorten it", length, skill.MaxNameLength)
	case err != nil:
		c.add(NameFormat, at, "the name %s is not valid, as %v: use lower-case words joined by single hyphens", quote(name), err)
	case skill.CheckFolderName(name) != nil:
		c.add(UnsafePath, at, "the name %s cannot be a folder's, as %v: choose another", quote(name), skill.CheckFolderName(name))
	case length != len(name):
		c.add(NameNotASCII, at, "Copilot drops a skill with a name such as %s: use only a-z, 0-9 and hyphens", quote(name))
	}
	if norm.NFKC.String(name) != norm.NFKC.String(c.folder) {
		c.add(NameMismatch, at, "the name %s is not the folder's, %s: rename one of them", quote(name), quote(c.folder))
	}
}

func (c *checker) checkDescription() {
	at, ok := c.required("description")
	c.report.descriptionAt = at
	switch length := utf8.RuneCountInString(c.doc.Description); {
	case ok && length == 0:
		c.add(DescriptionMissing, at, "Codex, Gemini and Qwen drop a skill with no description: say what it does and when to use it")
	case length > maxDescriptionLength:
		c.add(DescriptionLength, at, "the description has %d characters, and Copilot drops a skill with over %d: move detail into the body", length, maxDescriptionLength)
	}
	if note := c.doc.YAML.Lookup("compatibility"); note != nil {
		if length := utf8.RuneCountInString(strings.TrimSpace(note.Value)); length > maxCompatibilityLength {
			c.add(CompatibilityLength, positionOf(note), "compatibility has %d characters, over the limit of %d: move detail into the body", length, maxCompatibilityLength)
		}
	}
}
