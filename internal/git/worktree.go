package git

import (
	"context"
	"errors"
	"strings"
)

// Ignored returns those of paths, relative to dir, that git would not commit.
// inRepo is false if dir is not in a work tree, or there is no git to ask.
func Ignored(ctx context.Context, dir string, paths []string) (ignored []string, inRepo bool, err error) {
	var stdin strings.Builder
	for _, p := range paths {
		stdin.WriteString("./" + p + "\x00") // "./" keeps a leading colon from being pathspec magic
	}
	out, err := Command{Dir: dir, Args: []string{"check-ignore", "-z", "--stdin"}, Stdin: strings.NewReader(stdin.String())}.Run(ctx)
	exit, exited := errors.AsType[*ExitError](err)
	switch {
	case errors.Is(err, ErrNotInstalled), exited && exit.Status > 1:
		return nil, false, nil
	case err != nil && !exited:
		return nil, false, err
	}
	for p := range strings.FieldsFuncSeq(string(out), func(r rune) bool { return r == 0 }) {
		ignored = append(ignored, strings.TrimPrefix(p, "./"))
	}
	return ignored, true, nil
}

// Tracked returns the file at path, relative to dir, as git's index has it.
func Tracked(ctx context.Context, dir, path string) ([]byte, bool) {
	out, err := Command{Dir: dir, Args: []string{"cat-file", "blob", ":./" + path}}.Run(ctx)
	return out, err == nil
}
