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
	"path"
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
	ceilings := filepath.SplitList(os.Getenv("GIT_CEILING_DIRECTORIES"))
	for top := paths.Real(dir); ; top = filepath.Dir(top) {
		if isRepository(top) {
			return Dir{dir, top}
		}
		if parent := filepath.Dir(top); parent == top || slices.Contains(ceilings, parent) {
			return Dir{path: dir}
		}
	}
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

// Ignored returns those of files that git would not commit. No path may pass
// through a symlink. A path inside a nested repository is ignored if that
// repository's folder is.
func (d Dir) Ignored(ctx context.Context, files []string) (map[string]bool, error) {
	if d.top == "" || len(files) == 0 {
		return nil, nil
	}
	asked, nested := make([]string, len(files)), map[string]string{".": ""}
	for i, file := range files {
		if asked[i] = d.nestedRepository(path.Dir(file), nested); asked[i] == "" {
			asked[i] = file
		}
	}
	matches, err := d.checkIgnore(ctx, asked)
	if err != nil {
		return nil, err
	}
	slices.Sort(matches)
	ignored := map[string]bool{}
	for i, file := range files {
		if _, ok := slices.BinarySearch(matches, "./"+asked[i]); ok {
			ignored[file] = true
		}
	}
	return ignored, nil
}

// manyPaths is how many paths it takes for two more git processes to save time.
const manyPaths = 200

// checkIgnore returns the names that git ignores, each after "./".
//
// `git check-ignore` goes through the whole index for each name, to see whether
// it is tracked. For many names, the index is read here instead, once.
func (d Dir) checkIgnore(ctx context.Context, names []string) ([]string, error) {
	args := []string{"check-ignore", "-z", "--stdin"}
	if len(names) >= manyPaths {
		index, err := d.Tracked(ctx, d.top)
		if err != nil {
			return nil, err
		}
		tracked := map[string]bool{} // files, and the folders that hold them
		for name := range index {
			for ; !tracked[name]; name = path.Dir(name) {
				tracked[name] = true
			}
		}
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return tracked[path.Clean(name)] })
		// In a sparse checkout, a .gitignore may be only in the index. Its line then starts with S.
		ruleFiles, err := d.list(ctx, nil, "ls-files", "-z", "-t", "--", ":(top,glob)**/.gitignore")
		if err == nil && !slices.ContainsFunc(ruleFiles, func(line string) bool { return strings.HasPrefix(line, "S") }) {
			args = append(args, "--no-index")
		}
	}
	matches, err := d.list(ctx, names, args...)
	if exit, ok := errors.AsType[*git.ExitError](err); err != nil && (!ok || exit.Status != 1) { // 1 means no match
		return nil, d.failed("which files it ignores", err)
	}
	return matches, nil
}

// nestedRepository returns the outermost repository that is dir or holds it,
// or "". Git refuses any question about a path inside a submodule.
func (d Dir) nestedRepository(dir string, known map[string]string) string {
	if _, ok := known[dir]; !ok {
		known[dir] = d.nestedRepository(path.Dir(dir), known)
		if known[dir] == "" && isRepository(filepath.Join(d.path, dir)) {
			known[dir] = dir
		}
	}
	return known[dir]
}

// An Index says which files git tracks.
type Index map[string]string // git's mode, or unmerged, by path

const unmerged = "unmerged"

// IsUnmerged reports whether file has a merge conflict.
func (x Index) IsUnmerged(file string) bool { return x[file] == unmerged }

// Has reports whether git tracks file.
func (x Index) Has(file string) bool { return x[file] != "" }

// IsSymlink reports whether git tracks file as a symlink. Where symlinks are
// turned off, git checks such a file out as text.
func (x Index) IsSymlink(file string) bool { return x[file] == "120000" }

// IsExecutable reports whether git has file with the executable bit.
func (x Index) IsExecutable(file string) bool { return x[file] == "100755" }

// TracksModes reports whether `git add` records the executable bits that files
// have on disk. It is git's default unless core.fileMode says otherwise.
func (d Dir) TracksModes(ctx context.Context) bool {
	if d.top == "" {
		return true
	}
	out, _ := d.run(ctx, "", "config", "--type=bool", "core.fileMode")
	return string(bytes.TrimSpace(out)) != "false"
}

// Tracked lists the files that git tracks below the folder dir.
func (d Dir) Tracked(ctx context.Context, dir string) (Index, error) {
	if d.top == "" {
		return nil, nil
	}
	lines, err := d.list(ctx, nil, "--literal-pathspecs", "ls-files", "-z", "--stage", "--", dir)
	if err != nil {
		return nil, d.failed("which files it tracks", err)
	}
	index := Index{}
	for _, line := range lines {
		entry, file, _ := strings.Cut(line, "\t") // the entry is "MODE ID STAGE"
		if index[file], _, _ = strings.Cut(entry, " "); !strings.HasSuffix(entry, " 0") {
			index[file] = unmerged
		}
	}
	return index, nil
}

// Staged returns the content that git's index has for files. A file that is
// untracked, or has a merge conflict, is left out.
func (d Dir) Staged(ctx context.Context, files []string) (map[string][]byte, error) {
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = ":./" + file
	}
	blobs, err := d.readBlobs(ctx, names)
	if err != nil {
		return nil, d.failed("for the files in its index", err)
	}
	contents := map[string][]byte{}
	for i, blob := range blobs {
		if blob != nil {
			contents[files[i]] = blob
		}
	}
	return contents, nil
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

// Refresh updates the size and time that git's index has for those of files
// whose content git considers unchanged. Without that, `git status` lists a
// file as modified once its size differs. Refresh stages nothing, and ignores
// failure because the only cost is that listing.
func (d Dir) Refresh(ctx context.Context, files []string) {
	if d.top == "" || len(files) == 0 {
		return
	}
	listed, errListed := d.list(ctx, nil, "ls-files", "-z", "--modified")
	changed, errChanged := d.list(ctx, nil, "-c", "diff.autoRefreshIndex=true", "diff", "-z", "--name-only", "--relative", "--no-renames")
	slices.Sort(listed)
	slices.Sort(changed)
	unchanged := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, isListed := slices.BinarySearch(listed, file)
		_, isChanged := slices.BinarySearch(changed, file)
		return !isListed || isChanged
	})
	if len(unchanged) > 0 && errors.Join(errListed, errChanged) == nil {
		_, _ = d.list(ctx, unchanged, "update-index", "-z", "--stdin")
	}
}
