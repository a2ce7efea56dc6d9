package linter

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/paths"
)

// WorkTree returns the top of the git work tree that holds dir.
func WorkTree(dir string) (string, bool) {
	for dir = paths.Real(dir); ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

// display returns a path as the user would type it.
func (r *run) display(file string) string {
	rel, err := filepath.Rel(r.Dir, file)
	if err != nil || !filepath.IsLocal(rel) && !paths.Contains(r.Root, file) && strings.HasPrefix(filepath.ToSlash(rel), "../../") {
		rel = file
	}
	return filepath.ToSlash(rel)
}
