package fail

import (
	"fmt"
	"strings"
)

// Abridge joins the first few of words, and counts the rest.
func Abridge(words []string, most int) string {
	if len(words) <= most {
		return strings.Join(words, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(words[:most], ", "), len(words)-most)
}
