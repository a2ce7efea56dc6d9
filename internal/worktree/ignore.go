package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/paths"
)

// IgnoreRules are the patterns of some .gitignore files, applied without git.
type IgnoreRules []gitignore.Pattern

// Add appends the patterns of the .gitignore at the relative path file. Add a
// folder's file before those of its subfolders.
func (r *IgnoreRules) Add(file string, text []byte) {
	var domain []string
	if dir := path.Dir(file); dir != "." {
		domain = strings.Split(strings.TrimSuffix(dir, "/"), "/")
	}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && line[0] != '#' {
			*r = append(*r, gitignore.ParsePattern(line, domain))
		}
	}
}

// Match reports whether the rules ignore the file or folder at name.
func (r IgnoreRules) Match(name string, isDir bool) bool {
	return gitignore.NewMatcher(r).Match(strings.Split(name, "/"), isDir)
}

// readFile adds the patterns of the file at an absolute path, if it is a regular
// file. They apply to absolute slash paths below dir.
func (r *IgnoreRules) readFile(file, dir string) error {
	if info, _ := os.Stat(file); info == nil || !info.Mode().IsRegular() {
		return nil
	}
	text, err := os.ReadFile(file)
	r.Add(path.Join(filepath.ToSlash(dir), ".gitignore"), text)
	return err
}

// InheritedRules returns the rules that reach d from the folders above it, and
// from the repository's and the user's lists of excludes. They apply to
// absolute slash paths. Git cannot apply them inside a folder that it ignores,
// because it looks no further than that folder.
func (d Dir) InheritedRules(ctx context.Context) (IgnoreRules, error) {
	var rules IgnoreRules
	if d.top != "" {
		files, err := d.excludeFiles(ctx)
		if err != nil {
			return nil, d.failed("for its lists of excludes", err)
		}
		for _, file := range files {
			if err := rules.readFile(file, d.top); err != nil {
				return nil, err
			}
		}
	}
	above, err := rulesAbove(paths.Real(d.path), d.top)
	return append(rules, above...), err
}

// OuterRules returns the rules that reach d's repository from the .gitignore
// files of a repository around it. They apply to absolute slash paths.
func (d Dir) OuterRules() (IgnoreRules, error) {
	if d.top != "" {
		if outer, ok := Open(filepath.Dir(d.top)).Top(); ok {
			return rulesAbove(d.top, outer)
		}
	}
	return nil, nil
}

// rulesAbove reads the .gitignore files in the folders above dir, as far up as top.
func rulesAbove(dir, top string) (IgnoreRules, error) {
	parent := filepath.Dir(dir)
	if dir == top || dir == parent {
		return nil, nil
	}
	rules, err := rulesAbove(parent, top)
	if err == nil {
		err = rules.readFile(filepath.Join(parent, ".gitignore"), parent)
	}
	return rules, err
}

// excludeFiles returns the paths of core.excludesFile and of info/exclude.
func (d Dir) excludeFiles(ctx context.Context) ([]string, error) {
	byDefault := path.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config"), "git/ignore")
	var files []string
	for _, args := range [][]string{
		{"config", "--path", "--default", byDefault, "core.excludesFile"},
		{"rev-parse", "--git-path", "info/exclude"},
	} {
		out, err := Dir{d.top, d.top}.run(ctx, "", args...)
		if err != nil {
			return nil, err
		}
		file := strings.TrimSuffix(string(out), "\n")
		if !filepath.IsAbs(file) {
			file = filepath.Join(d.top, file)
		}
		files = append(files, file)
	}
	return files, nil
}

// Except returns the rules without those that ignore the named file.
func (r IgnoreRules) Except(name string) IgnoreRules {
	return slices.DeleteFunc(slices.Clone(r), func(p gitignore.Pattern) bool { return IgnoreRules{p}.Match(name, false) })
}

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
