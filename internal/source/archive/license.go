package archive

import (
	"context"
	"slices"

	"github.com/skillpm/skillpm/internal/license"
	"github.com/skillpm/skillpm/pkg/skill"
)

// LicenseFiles implements [source.Licensor]. A symlink counts as an empty file,
// whose terms are unidentified.
func (t *Tree) LicenseFiles(_ context.Context, dir string) (skill.Files, error) {
	for _, at := range slices.Backward(t.pathTo(dir)) {
		// Many skills share a parent, which is searched only once.
		if files, err := t.licenses.Do(at, at.findLicenses); len(files) > 0 {
			return files, err
		}
	}
	return nil, nil
}

func (n *node) findLicenses() (files skill.Files, _ error) {
	for name, child := range n.children {
		if child.kind == folder || !license.IsFile(name) {
			continue
		}
		file := skill.NewFile(name, nil, false)
		if child.kind == regular {
			file.Size, file.Open = child.file.Size, child.file.Open
		}
		files = append(files, file)
	}
	files.Sort()
	return files, nil
}
