package lint

import (
	"strings"

	"github.com/skillpm/skillpm/internal/text/lazy"
	"github.com/skillpm/skillpm/pkg/skill"
)

var xmlTag = lazy.Regexp(`</?[A-Za-z][^<>]*>`)

// CheckUpload returns an [UploadRefused] warning for each thing in the name or
// the description that claude.ai and the Claude API refuse in an uploaded skill.
// It leaves out what the specification forbids too, which [Check] reports as
// errors, and keys outside the specification, which are for [Config.Spec].
func CheckUpload(doc *skill.Document) []Finding {
	var r Report
	for _, word := range []string{"anthropic", "claude"} {
		if strings.Contains(strings.ToLower(doc.Name), word) {
			r.add(Config{}, UploadRefused, positionOf(doc.YAML.Lookup("name")), "Claude's upload refuses a name with %q in it: rename the skill if you will upload it", word)
		}
	}
	if tag := xmlTag().FindString(doc.Description); tag != "" {
		r.add(Config{}, UploadRefused, positionOf(doc.YAML.Lookup("description")), "Claude's upload refuses a description with a tag, such as %s: drop the angle brackets", quote(tag))
	} else if strings.ContainsAny(doc.Description, "<>") {
		r.add(Config{}, UploadRefused, positionOf(doc.YAML.Lookup("description")), "Claude's packager for uploads refuses a description with < or >: use words instead")
	}
	return r.Findings
}

func (c *checker) checkUpload() {
	for _, f := range CheckUpload(c.doc) {
		c.add(f.Rule, position{f.File, f.Line, f.Column}, "%s", f.Message)
	}
}
