package gittest

import (
	"fmt"
	"strings"
)

// Repeat commits to the default branch a folder at path that holds width
// copies of one folder, and so on down to width empty files: width to the
// power of depth files, in depth objects.
func (r *Repo) Repeat(path string, width, depth int) error {
	id, err := r.Git("hash-object", "-w", "--stdin")
	entry := string(Regular) + " blob " + id
	for ; err == nil && depth > 0; depth-- {
		var entries strings.Builder
		for i := range width {
			fmt.Fprintf(&entries, "%s\t%d\n", entry, i)
		}
		id, err = r.pipe(strings.NewReader(entries.String()), "mktree")
		entry = "040000 tree " + id
	}
	if err != nil {
		return err
	}
	_, err = r.commitEntry(path, entry)
	return err
}
