// Package paths compares absolute paths of the OS.
package paths

import "path/filepath"

// Below returns file as a slash path relative to dir, if it is dir or lies in it.
func Below(dir, file string) (string, bool) {
	rel, err := filepath.Rel(dir, file)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// Contains reports whether file is dir, or lies in it.
func Contains(dir, file string) bool {
	_, ok := Below(dir, file)
	return ok
}

// Real returns file without the symlinks in the part of it that exists.
func Real(file string) string {
	if actual, err := filepath.EvalSymlinks(file); err == nil {
		return actual
	}
	if parent := filepath.Dir(file); parent != file {
		return filepath.Join(Real(parent), filepath.Base(file))
	}
	return file
}
