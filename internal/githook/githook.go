// Package githook puts skillpm's check in git's pre-commit hook.
package githook

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/paths"
)

const hookName = "pre-commit"

// A Result says what Install did, or would do.
type Result struct {
	Path    string `json:"path"` // of the hook, absolute
	Changed bool   `json:"changed"`
}

// Install makes the pre-commit hook of the repository around dir run
// `skillpm lint --staged` for the project in dir, ahead of what it already does.
func Install(ctx context.Context, dir string, dryRun bool) (Result, error) {
	repo, err := locate(ctx, dir)
	if err != nil {
		return Result{}, err
	}
	hook, isSourced := filepath.Join(repo.hooks, hookName), false
	// Husky regenerates .husky/_ and has it run the files beside it.
	if strings.HasSuffix(filepath.ToSlash(repo.hooks), "/.husky/_") {
		hook, isSourced = filepath.Join(filepath.Dir(repo.hooks), hookName), true
	}
	check := check{project: repo.prefix}
	if hook, err = repo.follow(hook); err != nil {
		return Result{}, byHand(err, check)
	}
	// A hook that may be committed or shared gets no path from this machine.
	if paths.Contains(repo.gitDir, hook) {
		check.fallback, _ = os.Executable() // without it, the PATH has to do
	}

	old, mode, err := read(hook)
	if err != nil {
		return Result{}, err
	}
	if old != "" && !isSourced && !canRun(mode) {
		return Result{}, fail.New(fail.Occupied, "%s is not executable, so git does not run it", hook).
			WithHint("`chmod +x` it to switch it back on, or remove it; then run this again")
	}
	text, err := check.addTo(old)
	if err != nil {
		return Result{}, byHand(fail.New(fail.CodeOf(err), "cannot add to %s: %w", hook, err), check)
	}
	result := Result{Path: hook, Changed: text != old}
	if dryRun || !result.Changed {
		return result, nil
	}
	if old == "" {
		mode = 0o755
	}
	return result, write(hook, text, mode)
}

func byHand(err error, c check) error {
	return fail.New(fail.CodeOf(err), "%w", err).WithHint("have that hook run `skillpm %s` and stop if it fails", c.arguments())
}

// A repository is where git looks for hooks, and where the project lies in it.
type repository struct{ top, gitDir, hooks, prefix string }

func locate(ctx context.Context, dir string) (repository, error) {
	args := []string{"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--git-path", "hooks", "--show-prefix"}
	out, err := git.Command{Dir: dir, Args: args}.Run(ctx)
	if err != nil {
		return repository{}, fail.New(fail.Failed, "cannot find a git work tree around %s: %w", dir, err)
	}
	lines := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if len(lines) != 4 {
		return repository{}, fail.New(fail.Failed, "cannot read where git keeps its hooks: that takes a newer git, or a path with no line break")
	}
	repo := repository{filepath.Clean(lines[0]), filepath.Clean(lines[1]), filepath.Clean(lines[2]), strings.TrimSuffix(lines[3], "/")}
	if info, err := os.Stat(repo.hooks); err == nil && !info.IsDir() {
		return repository{}, fail.New(fail.Failed, "git runs no hooks here, since %s is not a folder", repo.hooks).
			WithHint("see `git config --show-origin core.hooksPath`")
	}
	return repo, nil
}

// follow returns the file to edit. A hook that is a link to a script of some
// other name may be serving every kind of hook, so it is not touched.
func (r repository) follow(hook string) (string, error) {
	if info, err := os.Lstat(hook); err != nil || info.Mode().Type() != fs.ModeSymlink {
		return hook, nil //nolint:nilerr // reading it will tell
	}
	target, err := filepath.EvalSymlinks(hook)
	if err != nil || !paths.Contains(r.top, target) || !strings.Contains(filepath.Base(target), hookName) {
		return "", fail.New(fail.Occupied, "%s is a link to something other than this repository's own %s script", hook, hookName)
	}
	return target, nil
}

func canRun(mode fs.FileMode) bool { return mode&0o100 != 0 || runtime.GOOS == "windows" }

func read(hook string) (string, fs.FileMode, error) {
	info, err := os.Stat(hook)
	if errors.Is(err, fs.ErrNotExist) {
		return "", 0, nil
	} else if err != nil {
		return "", 0, err
	}
	data, err := os.ReadFile(hook)
	return string(data), info.Mode().Perm(), err
}

func write(hook, text string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(hook), 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Dir(hook))
	if err != nil {
		return err
	}
	defer root.Close()
	return atomicfile.Write(root, filepath.Base(hook), []byte(text), mode)
}
