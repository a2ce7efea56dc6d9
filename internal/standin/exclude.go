package standin

import (
	"bytes"
)

// Exclude makes the repository at top ignore names, in this checkout only. The
// lines go outside the generated block, because they are the user's to remove.
func Exclude(top string, names []string) error {
	return update(openRepository(top).excludeFile(), func(old []byte) []byte {
		text := endLine(bytes.Clone(old))
		has := map[string]bool{}
		for line := range bytes.Lines(text) {
			has[string(line)] = true
		}
		for _, name := range names {
			if line := pattern(name) + "\n"; !has[line] {
				text, has[line] = append(text, line...), true
			}
		}
		return text
	})
}
