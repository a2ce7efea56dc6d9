package skill

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf16"
)

// PrintableJSON encodes value, indented by two spaces. The characters that
// are legal in JSON but that a terminal would obey are escaped, so the text
// is safe to print and still decodes to the same value.
func PrintableJSON[T any](value T) ([]byte, error) {
	var raw, safe bytes.Buffer
	enc := json.NewEncoder(&raw)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(value); err != nil {
		return nil, err
	}
	for _, r := range raw.String() {
		if r == '\n' || !IsUnprintable(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.Bytes(), nil
}
