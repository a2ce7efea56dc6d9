// Package lineends converts between LF and CRLF. Git and editors change line
// ends without being asked, so skillpm never counts such a change as an edit.
package lineends

import (
	"bytes"
	"slices"

	"github.com/skillpm/skillpm/pkg/skill"
)

var crlf, lf = []byte("\r\n"), []byte("\n")

// ToLF returns text with every CRLF replaced by LF.
func ToLF(text []byte) []byte { return bytes.ReplaceAll(text, crlf, lf) }

// ToCRLF returns text with every line ending in CRLF.
func ToCRLF(text []byte) []byte { return bytes.ReplaceAll(ToLF(text), lf, crlf) }

// Like returns edited with the line ends of original. It changes nothing if
// either is binary, or if original mixes both kinds.
func Like(original, edited []byte) []byte {
	switch n := bytes.Count(original, crlf); {
	case bytes.IndexByte(original, 0) >= 0 || bytes.IndexByte(edited, 0) >= 0:
		return edited
	case n == 0:
		return ToLF(edited)
	case n == bytes.Count(original, lf):
		return ToCRLF(edited)
	}
	return edited
}

// WithCRLF lists the text files that have CRLF line ends.
func WithCRLF(files skill.Files) ([]string, error) {
	var names []string
	for _, f := range files {
		found := false
		if err := f.ScanText(func(piece []byte, _ int) { found = found || bytes.Contains(piece, crlf) }); err != nil {
			return nil, err
		}
		if found {
			names = append(names, f.Path)
		}
	}
	return names, nil
}

// Restore converts files so that exactly those named in hadCRLF have CRLF.
func Restore(files skill.Files, hadCRLF []string) (skill.Files, error) {
	hasCRLF, err := WithCRLF(files)
	if err != nil {
		return nil, err
	}
	restored := slices.Clone(files)
	for i, f := range files {
		had := slices.Contains(hadCRLF, f.Path)
		if had == slices.Contains(hasCRLF, f.Path) {
			continue
		}
		data, err := f.Bytes()
		if err != nil {
			return nil, err
		}
		convert := ToLF
		if had {
			convert = ToCRLF
		}
		restored[i] = skill.NewFile(f.Path, convert(data), f.Executable)
	}
	return restored, nil
}
