package worktree

import "context"

// Named lists the files below d that have one of names, and that git tracks or
// does not ignore. The names hold no glob characters.
func (d Dir) Named(ctx context.Context, names ...string) ([]string, error) {
	args := []string{"--no-literal-pathspecs", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"}
	for _, name := range names {
		args = append(args, ":(glob)**/"+name)
	}
	files, err := d.list(ctx, nil, args...)
	if err != nil {
		return nil, d.failed("which files it has", err)
	}
	return files, nil
}
