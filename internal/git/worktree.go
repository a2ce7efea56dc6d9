package git

import (
	"context"
	"errors"
	"slices"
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

// IsLink reports whether git's index has a symlink at path, relative to dir.
func IsLink(ctx context.Context, dir, path string) bool {
	out, _ := Command{Dir: dir, Args: []string{"--literal-pathspecs", "ls-files", "--stage", "--", path}}.Run(ctx)
	return strings.HasPrefix(string(out), "120000 ")
}

// Restat has git's index note the size and time of those of paths, relative to
// dir, in which git sees no change. Git calls a file modified once its size
// differs, without looking inside. Nothing is staged, and failure is harmless.
func Restat(ctx context.Context, dir string, paths []string) {
	list := func(args ...string) ([]string, error) {
		out, err := Command{Dir: dir, Args: args}.Run(ctx)
		return slices.Sorted(strings.SplitSeq(string(out), "\x00")), err
	}
	suspect, errSuspect := list("ls-files", "-z", "--modified")
	changed, errChanged := list("-c", "diff.autoRefreshIndex=true", "diff", "-z", "--name-only", "--relative", "--no-renames")
	same := slices.DeleteFunc(slices.Clone(paths), func(p string) bool {
		_, isSuspect := slices.BinarySearch(suspect, p)
		_, isChanged := slices.BinarySearch(changed, p)
		return !isSuspect || isChanged
	})
	if len(same) > 0 && errors.Join(errSuspect, errChanged) == nil {
		_, _ = Command{Dir: dir, Args: []string{"update-index", "-z", "--stdin"}, Stdin: strings.NewReader(strings.Join(same, "\x00"))}.Run(ctx)
	}
}

// AsOfLastChange returns file as it was in the last commit that changed path.
// Both are relative to dir.
func AsOfLastChange(ctx context.Context, dir, path, file string) ([]byte, bool) {
	commit, err := Command{Dir: dir, Args: []string{"--literal-pathspecs", "rev-list", "-1", "HEAD", "--", path}}.Run(ctx)
	if err != nil || len(commit) == 0 {
		return nil, false
	}
	out, err := Command{Dir: dir, Args: []string{"cat-file", "blob", strings.TrimSpace(string(commit)) + ":./" + file}}.Run(ctx)
	return out, err == nil
}
