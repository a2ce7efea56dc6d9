// Package githook puts skillpm's check in git's pre-commit hook.
package githook

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/skillpm/skillpm/internal/atomicfile"
	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/paths"
)

const hookName = "pre-commit"

// A Result says what Install did, or would do.
type Result struct {
	Path    string `json:"path"`    // of the hook, absolute
	Command string `json:"command"` // what the hook runs
	Changed bool   `json:"changed"`
}

// Install makes the pre-commit hook of the repository around dir lint the staged
// skills of all its projects, ahead of what it already does. If git would not
// run the result, or another tool would erase it, Install fails instead.
func Install(ctx context.Context, dir string, dryRun bool) (Result, error) {
	repo, err := locate(ctx, dir)
	if err != nil {
		return Result{}, err
	}
	in := installer{repository: repo, dryRun: dryRun}
	hook := filepath.Join(repo.hooks, hookName)
	if repo.usesHusky() {
		return in.addUnderHusky(hook)
	}
	if err := repo.checkUnmanaged(hook); err != nil {
		return Result{}, err
	}
	return in.add(hook, byGit)
}

type installer struct {
	repository
	dryRun bool
}

// A runner is what starts a script.
type runner int

const (
	byGit   runner = iota // needs the executable bit and a working #! line
	byHusky               // passes the script to sh
)

// addUnderHusky edits the user's script, which Husky's generated hook runs.
// Where Husky has not generated that hook yet, as in a new work tree, git would
// run nothing. A hook with only the check then stands in until Husky replaces it.
func (in installer) addUnderHusky(generated string) (Result, error) {
	text, _, err := read(generated)
	if err == nil && text != "" {
		err = checkExecutable(generated)
	}
	if err != nil {
		return Result{}, err
	}
	result, err := in.add(filepath.Join(filepath.Dir(in.hooks), hookName), byHusky)
	if err != nil || text != "" && !strings.Contains(text, "# >>> skillpm") {
		return result, err
	}
	standIn, err := in.add(generated, byGit)
	result.Changed = result.Changed || standIn.Changed
	ignore := filepath.Join(in.hooks, ".gitignore")
	if _, missing := os.Lstat(ignore); err == nil && missing != nil && !in.dryRun {
		err = write(ignore, "*\n", 0o644)
	}
	return result, err
}

// add puts the check in one script.
func (in installer) add(hook string, run runner) (Result, error) {
	hook, err := in.follow(hook)
	if err != nil {
		return Result{}, byHand(err)
	}
	old, mode, err := read(hook)
	if err != nil {
		return Result{}, err
	}
	s, err := parseScript(old)
	if err = cmp.Or(err, s.checkShell()); err != nil {
		return Result{}, byHand(diag.New(diag.CodeOf(err), "cannot add to %s: %w", hook, err))
	}
	if old == "" {
		mode = 0o755
	} else if run == byGit {
		if err := checkExecutable(hook); err != nil {
			return Result{}, err
		}
		if err := s.checkShebang(); err != nil {
			return Result{}, diag.New(diag.Occupied, "cannot use %s: %w", hook, err).
				WithHint("fix that line, then run this again")
		}
	}
	// A hook that may be committed or shared gets no path from this machine.
	var fallback string
	if paths.Contains(in.gitDir, hook) {
		fallback, _ = os.Executable() // without it, the PATH has to do
	}
	text := s.with(fallback)
	result := Result{Path: hook, Command: command, Changed: text != old}
	if in.dryRun || !result.Changed {
		return result, nil
	}
	if err := write(hook, text, mode); err != nil || run != byGit {
		return result, err
	}
	return result, checkExecutable(hook) // some file systems run nothing
}

func byHand(err error) error {
	return diag.New(diag.CodeOf(err), "%w", err).WithHint("have that hook run `%s` and stop if it fails", command)
}

// A repository is where git looks for hooks.
type repository struct{ top, gitDir, hooks string }

func locate(ctx context.Context, dir string) (repository, error) {
	args := []string{"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--git-path", "hooks"}
	out, err := git.Command{Dir: dir, Args: args}.Run(ctx)
	if exit, ok := errors.AsType[*git.ExitError](err); ok && strings.Contains(exit.Stderr, "not a git repository") {
		return repository{}, diag.New(diag.Failed, "cannot find a git work tree around %s: %w", dir, err)
	} else if err != nil {
		return repository{}, diag.New(diag.Failed, "cannot ask git where the hooks of %s are: %w", dir, err)
	}
	lines := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if len(lines) != 3 {
		return repository{}, diag.New(diag.Failed, "cannot read where git keeps its hooks: that takes a newer git, or a path with no line break")
	}
	repo := repository{filepath.Clean(lines[0]), filepath.Clean(lines[1]), filepath.Clean(lines[2])}
	if info, err := os.Stat(repo.hooks); err == nil && !info.IsDir() {
		return repository{}, diag.New(diag.Failed, "git runs no hooks here, since %s is not a folder", repo.hooks).
			WithHint("see `git config --show-origin core.hooksPath`")
	}
	return repo, nil
}

// follow returns the file to edit. If the hook is a link to a script with
// another name, that script may serve every kind of hook, so it is not edited.
func (r repository) follow(hook string) (string, error) {
	if info, err := os.Lstat(hook); err != nil || info.Mode().Type() != fs.ModeSymlink {
		return hook, nil //nolint:nilerr // reading it will tell
	}
	target, err := filepath.EvalSymlinks(hook)
	if err != nil || !paths.Contains(r.top, target) || !strings.Contains(filepath.Base(target), hookName) {
		return "", diag.New(diag.Occupied, "%s is a link to something other than this repository's own %s script", hook, hookName)
	}
	return target, nil
}

func checkExecutable(hook string) error {
	if _, err := exec.LookPath(hook); err == nil || runtime.GOOS == "windows" {
		return nil
	}
	return diag.New(diag.Occupied, "%s is not executable, so git does not run it", hook).
		WithHint("`chmod +x` it to switch it back on, or remove it; then run this again")
}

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
	return atomicfile.WriteIn(filepath.Dir(hook), filepath.Base(hook), []byte(text), mode)
}
