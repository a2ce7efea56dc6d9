package worktree

import (
	"context"
	"path/filepath"
	"strings"
)

// Counterparts returns the absolute path of d in each work tree of its
// repository, its own included. Outside a repository it returns none.
func (d Dir) Counterparts(ctx context.Context) ([]string, error) {
	if d.top == "" {
		return nil, nil
	}
	below, err := filepath.Rel(d.top, d.path)
	if err != nil {
		return nil, err
	}
	list, err := d.run(ctx, "", "worktree", "list", "--porcelain")
	if err != nil {
		return nil, d.failed("for the work trees", err)
	}
	var dirs []string
	for line := range strings.SplitSeq(string(list), "\n") {
		if top, ok := strings.CutPrefix(line, "worktree "); ok {
			dirs = append(dirs, filepath.Join(top, below))
		}
	}
	return dirs, nil
}
