package lint

import (
	"strings"

	"github.com/skillpm/skillpm/internal/text/lazy"
)

var xmlTag = lazy.Regexp(`</?[A-Za-z][^<>]*>`)

// checkUpload reports each thing in the name or the description that
// claude.ai and the Claude API refuse in an uploaded skill.
// It leaves out what the specification forbids too, which [Check] reports as
// errors, and keys outside the specification, which are for [Config.Spec].
func (c *checker) checkUpload() {
	for _, word := range []string{"anthropic", "claude"} {
		if strings.Contains(strings.ToLower(c.doc.Name), word) {
			c.add(UploadRefused, positionOf(c.doc.YAML.Lookup("name")), "Claude's upload refuses a name with %q in it: rename the skill if you will upload it", word)
		}
	}
	if tag := xmlTag().FindString(c.doc.Description); tag != "" {
		c.add(UploadRefused, positionOf(c.doc.YAML.Lookup("description")), "Claude's upload refuses a description with a tag, such as %s: drop the angle brackets", quote(tag))
	} else if strings.ContainsAny(c.doc.Description, "<>") {
		c.add(UploadRefused, positionOf(c.doc.YAML.Lookup("description")), "Claude's packager for uploads refuses a description with < or >: use words instead")
	}
}
