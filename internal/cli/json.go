package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf16"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/pkg/skill"
)

type jsonObject map[string]json.RawMessage

type jsonError struct {
	Code    fail.Code `json:"code"`
	Message string    `json:"message"`
	Details []string  `json:"details,omitempty"`
	Hint    string    `json:"hint,omitempty"`
}

func newJSONError(err error) *jsonError {
	j := &jsonError{Code: fail.CodeOf(err), Message: err.Error()}
	if e, ok := errors.AsType[*fail.Error](err); ok {
		j.Code, j.Details, j.Hint = e.Code, e.Details, e.Hint
	}
	return j
}

// setJSON sets one member of the object that --json prints. The "skills"
// member is always there, and "error" is added if the command fails.
func setJSON[T any](p *printer, key string, value T) {
	if !p.json {
		return
	}
	data, err := encodeJSON(value)
	if err != nil {
		panic(err) // only a type that has no JSON form can fail
	}
	if p.object == nil {
		p.object = jsonObject{}
	}
	if string(data) != "null\n" {
		p.object[key] = data
	}
}

func (p *printer) flushJSON(failure error) error {
	if p.object["skills"] == nil {
		setJSON(p, "skills", []struct{}{})
	}
	if failure != nil {
		setJSON(p, "error", newJSONError(failure))
	}
	return printJSON(p, p.object)
}

// printJSON prints a whole document at once.
func printJSON[T any](p *printer, value T) error {
	data, err := encodeJSON(value)
	if err == nil {
		_, err = p.stdout.Write(data)
	}
	return err
}

// encodeJSON indents value, and escapes the characters that are legal in JSON
// but that a terminal would obey.
func encodeJSON[T any](value T) ([]byte, error) {
	var raw, safe bytes.Buffer
	enc := json.NewEncoder(&raw)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(value); err != nil {
		return nil, err
	}
	for _, r := range raw.String() {
		if r == '\n' || !skill.IsUnprintable(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.Bytes(), nil
}
