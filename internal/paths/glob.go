package paths

import "github.com/bmatcuk/doublestar/v4"

// WithinGlob is [Within] for a dir that may be a glob, such as plugins/python-*.
func WithinGlob(dir, file string) bool {
	if Within(dir, file) {
		return true
	}
	isDir, _ := doublestar.Match(dir, file) // an invalid glob matches nothing
	isBelow, _ := doublestar.Match(dir+"/**", file)
	return isDir || isBelow
}
