package worktree

import (
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// IgnoreRules are the patterns of some .gitignore files, applied without git.
type IgnoreRules []gitignore.Pattern

// Add appends the patterns of the .gitignore at the relative path file. Add a
// folder's file before those of its subfolders.
func (r *IgnoreRules) Add(file string, text []byte) {
	var domain []string
	if dir := path.Dir(file); dir != "." {
		domain = strings.Split(dir, "/")
	}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && line[0] != '#' {
			*r = append(*r, gitignore.ParsePattern(line, domain))
		}
	}
}

// Match reports whether the rules ignore the file or folder at name.
func (r IgnoreRules) Match(name string, isDir bool) bool {
	return gitignore.NewMatcher(r).Match(strings.Split(name, "/"), isDir)
}
