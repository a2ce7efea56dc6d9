package linter

import (
	"os"
	"path/filepath"
	"strings"
)

// below returns file as a slash path relative to dir, if it is dir or lies in it.
func below(dir, file string) (string, bool) {
	rel, err := filepath.Rel(dir, file)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

func isBelow(dir, file string) bool {
	_, ok := below(dir, file)
	return ok
}

// resolved returns an absolute path without the links in the part that exists.
func resolved(file string) string {
	if actual, err := filepath.EvalSymlinks(file); err == nil {
		return actual
	}
	if parent := filepath.Dir(file); parent != file {
		return filepath.Join(resolved(parent), filepath.Base(file))
	}
	return file
}

// WorkTree returns the top of the git work tree that holds dir.
func WorkTree(dir string) (string, bool) {
	for dir = resolved(dir); ; dir = filepath.Dir(dir) {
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
	if err != nil || !filepath.IsLocal(rel) && !isBelow(r.Root, file) && strings.HasPrefix(filepath.ToSlash(rel), "../../") {
		rel = file
	}
	return filepath.ToSlash(rel)
}
