package install

import (
	"bytes"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/lineends"
	"github.com/skillpm/skillpm/internal/marked"
)

const byteOrderMark = "\uFEFF"

// writeBlock plans the marked block of a file. An empty body removes the block.
func (p *Plan) writeBlock(name string, file fstxn.File, style marked.Style, body string) error {
	if bytes.IndexByte(file.Data, 0) >= 0 {
		return diag.New(diag.BrokenMarkers, "cannot keep a block in %s: it is not UTF-8 text", p.tree.show(name)).WithHint("save it as UTF-8")
	}
	text, err := style.Splice(string(file.Data), body)
	if err != nil {
		return diag.New(diag.BrokenMarkers, "cannot keep a block in %s: %w", p.tree.show(name), err).
			WithHint("leave one line `%s` and, after it, one line `%s`, or neither", style.Begin(), style.End())
	}
	return p.writeGenerated(name, file, text, false)
}

// writeGenerated plans a generated file, unless only its line ends differ.
// Empty text removes the file.
func (p *Plan) writeGenerated(name string, file fstxn.File, text string, backup bool) error {
	var data []byte
	if text != "" {
		data = []byte(text)
	}
	if bytes.Equal(lineends.ToLF(file.Data), lineends.ToLF(data)) {
		return nil
	}
	kind := Stale
	if file.Data == nil {
		kind = Missing
	}
	p.Drift = append(p.Drift, Change{kind, p.tree.show(name)})
	return p.WriteFile(file, data, backup)
}
