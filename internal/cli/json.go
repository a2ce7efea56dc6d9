package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/text/printable"
)

type jsonObject map[string]json.RawMessage

type jsonError struct {
	Code    diag.Code `json:"code"`
	Message string    `json:"message"`
	Details []string  `json:"details,omitempty"`
	Hint    string    `json:"hint,omitempty"`
}

type jsonWarning struct {
	*jsonError
	Skill   string `json:"skill,omitempty"`
	Project string `json:"project,omitempty"`
}

// addJSONWarning adds to the "warnings" member. It is safe for concurrent use.
func (p *printer) addJSONWarning(err error) {
	warning := diag.AsWarning(err)
	w := jsonWarning{jsonError: p.jsonError(warning), Project: p.project}
	if len(warning.Skills) > 0 {
		w.Skill = warning.Skills[0]
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.warnings = append(p.warnings, w)
}

func (p *printer) jsonError(err error) *jsonError {
	j := &jsonError{Code: diag.CodeOf(err), Message: err.Error()}
	if e, ok := errors.AsType[*diag.Error](err); ok {
		j.Code, j.Details, j.Hint = e.Code, e.Details, p.scoped(e.Hint)
	}
	return j
}

// setJSON sets one member of the object that --json prints. The "skills"
// member is always there, and "error" is added if the command fails.
func setJSON[T any](p *printer, key string, value T) {
	if !p.json {
		return
	}
	// printJSON indents and escapes the whole document.
	var data bytes.Buffer
	enc := json.NewEncoder(&data)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(value); err != nil {
		panic(err) // only a type that has no JSON form can fail
	}
	if p.object == nil {
		p.object = jsonObject{}
	}
	if !bytes.Equal(data.Bytes(), []byte("null\n")) {
		p.object[key] = data.Bytes()
	}
}

func (p *printer) flushJSON(failure error) error {
	if p.object["skills"] == nil {
		setJSON(p, "skills", []struct{}{})
	}
	if p.dryRun {
		setJSON(p, "dryRun", true)
	}
	setJSON(p, "warnings", p.warnings)
	if failure != nil {
		setJSON(p, "error", p.jsonError(failure))
	}
	return printJSON(p, p.object)
}

// printJSON prints a whole document at once.
func printJSON[T any](p *printer, value T) error {
	data, err := printable.JSON(value)
	if err == nil {
		_, err = io.WriteString(p.stdout, escapeLogCommands(string(data)))
	}
	return err
}
