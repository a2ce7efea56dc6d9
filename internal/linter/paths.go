package linter

import (
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/paths"
)

// display returns a path as the user would type it.
func (r *run) display(file string) string {
	rel, err := filepath.Rel(r.Dir, file)
	if err != nil || !filepath.IsLocal(rel) && !paths.Contains(r.Root, file) && strings.HasPrefix(filepath.ToSlash(rel), "../../") {
		rel = file
	}
	return filepath.ToSlash(rel)
}
