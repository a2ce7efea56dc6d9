package worktree

import (
	"context"
	"strings"
)

// AllIgnored returns the untracked files below dir that git ignores, as slash
// paths from d. A folder that holds nothing else stands for its files.
func (d Dir) AllIgnored(ctx context.Context, dir string) (map[string]bool, error) {
	names, err := d.list(ctx, nil, "--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", "--", dir)
	if err != nil {
		return nil, d.failed("which files it ignores", err)
	}
	ignored := map[string]bool{}
	for _, name := range names {
		ignored[strings.TrimSuffix(name, "/")] = true
	}
	return ignored, nil
}
