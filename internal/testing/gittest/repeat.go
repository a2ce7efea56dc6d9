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

// Doubling returns folders that each link twice to the next, and a leaf in the last.
func Doubling(levels int, leaf File) []File {
	link := func(path, target string) File { return File{Path: path, Mode: Symlink, Data: []byte(target)} }
	leaf.Path = fmt.Sprintf("%02d/leaf", levels)
	files := []File{leaf}
	for i := range levels {
		next := fmt.Sprintf("../%02d", i+1)
		files = append(files, link(fmt.Sprintf("%02d/a", i), next), link(fmt.Sprintf("%02d/b", i), next))
	}
	return files
}
