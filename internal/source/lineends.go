package source

import (
	"bytes"
	"slices"

	"github.com/skillpm/skillpm/pkg/skill"
)

var crlf, lf = []byte("\r\n"), []byte("\n")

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

// RestoreLineEnds undoes what git or an editor did to the line ends of a
// folder in which just the files named by hadCRLF had CRLF.
func RestoreLineEnds(files skill.Files, hadCRLF []string) (skill.Files, error) {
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
		from, to := crlf, lf
		if had {
			from, to = lf, crlf
		}
		restored[i] = skill.NewFile(f.Path, bytes.ReplaceAll(data, from, to), f.Executable)
	}
	return restored, nil
}
