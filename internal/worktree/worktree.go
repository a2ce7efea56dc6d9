// Package worktree asks questions of the user's own git repository.
//
// Each question takes many paths and starts one git process. Outside a
// repository it starts none, and the answer is "nothing". Inside one, any
// failure of git is an error: it is never read as "nothing is ignored".
package worktree

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/paths"
)

// A Dir is a folder that may be inside a git work tree. The paths that its
// methods take and return are slash-separated and relative to it.
type Dir struct {
	path string
	top  string // "" outside a repository
}

// Open finds the repository around the absolute path dir. It does not run git,
// because a git that fails cannot say whether there is one.
func Open(dir string) Dir {
	for top := paths.Real(dir); ; top = filepath.Dir(top) {
		if isRepository(top) {
			return Dir{dir, top}
		}
		if parent := filepath.Dir(top); parent == top || isCeiling(parent) {
			return Dir{path: dir}
		}
	}
}

// Child is [Open] for a subfolder of d, without searching above it again. The
// path of the subfolder must have no symlink in it.
func (d Dir) Child(name string) Dir {
	dir := filepath.Join(d.path, name)
	switch {
	case isRepository(dir):
		return Dir{dir, dir}
	case isCeiling(d.path):
		return Dir{path: dir}
	}
	return Dir{dir, d.top}
}

// isCeiling reports whether git's search for a repository stops below dir.
func isCeiling(dir string) bool {
	return slices.Contains(filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES")), dir)
}

// isRepository reports whether dir has a .git, even a damaged one. A .git
// folder with none of git's files in it does not count, as it does not for git.
func isRepository(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	if err != nil || !info.IsDir() {
		return err == nil
	}
	return slices.ContainsFunc([]string{"HEAD", "index", "objects", "config"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, ".git", name))
		return !errors.Is(err, os.ErrNotExist)
	})
}

// Top returns the root of the work tree, or false outside a repository.
func (d Dir) Top() (string, bool) { return d.top, d.top != "" }

// run runs git with input on its standard input.
func (d Dir) run(ctx context.Context, input string, args ...string) ([]byte, error) {
	// Open crosses filesystems, so git must too.
	env := []string{"GIT_DISCOVERY_ACROSS_FILESYSTEM=1"}
	return git.Command{Dir: d.path, Args: args, Env: env, Stdin: strings.NewReader(input)}.Run(ctx)
}

// list runs git with paths on its standard input, and splits its output. Both
// are separated by NUL bytes.
func (d Dir) list(ctx context.Context, paths []string, args ...string) ([]string, error) {
	var input strings.Builder
	for _, p := range paths {
		input.WriteString("./" + p + "\x00") // "./" keeps a leading colon from being pathspec magic
	}
	out, err := d.run(ctx, input.String(), args...)
	if len(out) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"), err
}

// failed explains that git could not answer a question.
func (d Dir) failed(question string, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	failure := diag.New(diag.GitFailed, "cannot ask git %s in %s: %w", question, d.top, err)
	switch {
	case errors.Is(err, git.ErrNotInstalled):
		return failure.WithHint("install git, then run the command again")
	case strings.Contains(err.Error(), "safe.directory"):
		return failure.WithHint("if you trust this checkout, run `git config --global --add safe.directory %s`", diag.Quote(d.top))
	}
	return failure.WithHint("fix the repository so that `git status` works there, then run the command again")
}

// TracksModes reports whether `git add` records the executable bits that files
// have on disk. It is git's default unless core.fileMode says otherwise.
func (d Dir) TracksModes(ctx context.Context) bool {
	if d.top == "" {
		return true
	}
	out, _ := d.run(ctx, "", "config", "--type=bool", "core.fileMode")
	return string(bytes.TrimSpace(out)) != "false"
}

// History returns up to limit committed versions of file, newest first.
func (d Dir) History(ctx context.Context, file string, limit int) ([][]byte, error) {
	if d.top == "" {
		return nil, nil
	}
	out, err := d.run(ctx, "", "--literal-pathspecs", "rev-list", "--ignore-missing", "--max-count="+strconv.Itoa(limit), "HEAD", "--", file)
	var names []string
	for commit := range strings.FieldsSeq(string(out)) {
		names = append(names, commit+":./"+file)
	}
	blobs, readErr := d.readBlobs(ctx, names)
	if err = cmp.Or(err, readErr); err != nil {
		return nil, d.failed("for the history of "+file, err)
	}
	return blobs, nil
}

// readBlobs returns the content of each object that git knows by one of names, or nil.
func (d Dir) readBlobs(ctx context.Context, names []string) ([][]byte, error) {
	if d.top == "" || len(names) == 0 {
		return nil, nil
	}
	out, err := d.run(ctx, strings.Join(names, "\n")+"\n", "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	blobs, answers := make([][]byte, len(names)), bufio.NewReader(bytes.NewReader(out))
	for i := range names {
		header, _ := answers.ReadString('\n')
		size, err := strconv.Atoi(strings.TrimSuffix(header, "\n"))
		if err != nil {
			continue // git printed "NAME missing"
		}
		data := make([]byte, size+1)
		if _, err := io.ReadFull(answers, data); err != nil {
			return nil, fmt.Errorf("its answer was cut short: %w", err)
		}
		blobs[i] = data[:size]
	}
	return blobs, nil
}

// Filtered returns those of files that git rewrites, other than in their line
// ends, on the way into or out of a commit.
func (d Dir) Filtered(ctx context.Context, files []string) ([]string, error) {
	if d.top == "" || len(files) == 0 {
		return nil, nil
	}
	fields, err := d.list(ctx, files, "check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding")
	if err != nil {
		return nil, d.failed("for the attributes of files", err)
	}
	var filtered []string
	for answer := range slices.Chunk(fields, 3) { // path, attribute, value
		if value := answer[len(answer)-1]; value != "unspecified" && value != "unset" {
			filtered = append(filtered, strings.TrimPrefix(answer[0], "./"))
		}
	}
	return slices.Compact(filtered), nil
}

// Origin returns the address of the remote named origin, or "".
func (d Dir) Origin(ctx context.Context) string {
	if d.top == "" {
		return ""
	}
	out, _ := d.run(ctx, "", "config", "remote.origin.url")
	return strings.TrimSpace(string(out))
}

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
