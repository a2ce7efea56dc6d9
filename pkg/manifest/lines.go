package manifest

import (
	"errors"

	"github.com/skillpm/skillpm/internal/text/textpos"
	"github.com/skillpm/skillpm/pkg/internal/strictjson"
)

// EntryLines returns the line on which each member of "skills" or "presets" starts,
// in the text of a manifest or a lock. It returns nil if data is not a JSON object.
func EntryLines(data []byte) map[string]int {
	text, err := strictjson.Text(data)
	if err != nil {
		return nil
	}
	doc, err := strictjson.Parse(text)
	if err != nil {
		return nil
	}
	lines, cursor := map[string]int{}, textpos.NewCursor(string(text), 1)
	for _, key := range []string{"presets", "skills"} {
		for _, member := range strictjson.Members(strictjson.Member(&doc.Root, key)) {
			lines[strictjson.Key(member)], _ = cursor.At(member.Name.StartOffset)
		}
	}
	return lines
}

// ErrorLine returns the line that an error in parsing a manifest or a lock names, or 0.
func ErrorLine(err error) int {
	if e, ok := errors.AsType[*strictjson.Error](err); ok {
		return e.Line
	}
	return 0
}
