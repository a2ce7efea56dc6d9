package worktree

import (
	"context"
	"strings"
)

// Origin returns the address of the remote named origin, or "".
func (d Dir) Origin(ctx context.Context) string {
	if d.top == "" {
		return ""
	}
	out, _ := d.run(ctx, "", "config", "remote.origin.url")
	return strings.TrimSpace(string(out))
}

// CheckedOutWithCRLF returns the files that git stores with LF, and that have
// CRLF on disk.
func (d Dir) CheckedOutWithCRLF(ctx context.Context) (map[string]bool, error) {
	if d.top == "" {
		return nil, nil
	}
	lines, err := d.list(ctx, nil, "ls-files", "-z", "--eol")
	if err != nil {
		return nil, d.failed("for the line ends of its files", err)
	}
	converted := map[string]bool{}
	for _, line := range lines {
		info, file, _ := strings.Cut(line, "\t")
		if ends := strings.Fields(info); len(ends) > 1 && ends[0] == "i/lf" && ends[1] == "w/crlf" {
			converted[file] = true
		}
	}
	return converted, nil
}
