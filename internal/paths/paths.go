// Package paths compares and resolves file paths.
package paths

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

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

// Within is Contains for clean, relative, slash-separated paths.
func Within(dir, file string) bool {
	rest, ok := strings.CutPrefix(file, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

// Resolve follows every symlink in file, as [filepath.EvalSymlinks] does, but
// the end of the path need not exist yet.
func Resolve(file string) (string, error) { return resolve(file, 0) }

func resolve(file string, hops int) (string, error) {
	const maxHops = 40
	resolved, err := filepath.EvalSymlinks(file)
	if !errors.Is(err, fs.ErrNotExist) || file == filepath.Dir(file) || hops > maxHops {
		return resolved, err
	}
	parent, err := resolve(filepath.Dir(file), hops)
	if err != nil {
		return "", err
	}
	file = filepath.Join(parent, filepath.Base(file))
	target, notLink := os.Readlink(file)
	switch {
	case notLink == nil && filepath.IsAbs(target):
		return resolve(target, hops+1)
	case notLink == nil:
		return resolve(filepath.Join(parent, target), hops+1)
	}
	return file, nil
}

// Real is Resolve for comparing paths. It returns file unchanged if that
// cannot be resolved.
func Real(file string) string {
	if resolved, err := Resolve(file); err == nil {
		return resolved
	}
	return file
}
