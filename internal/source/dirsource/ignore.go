package dirsource

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/skill"
)

// visibleFiles lists, in order, the wanted files and symlinks below root that
// git would commit. With no asker, nothing counts as ignored.
func visibleFiles(ctx context.Context, git asker, root string, wanted func(name string) bool) ([]string, error) {
	w := walk{root: root, wanted: wanted}
	if err := fs.WalkDir(os.DirFS(root), ".", w.visit); err != nil {
		return nil, err
	}
	isIgnored, err := w.ignoreTest(ctx, git)
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(w.files, func(name string) bool { return isIgnored(name, false) })
	// A nested repository has its own rules.
	for _, dir := range slices.DeleteFunc(w.repositories, func(dir string) bool { return isIgnored(dir, true) }) {
		inner, err := visibleFiles(ctx, git, filepath.Join(root, dir), wanted)
		if err != nil {
			return nil, err
		}
		for _, name := range inner {
			names = append(names, path.Join(dir, name))
		}
	}
	slices.Sort(names)
	return names, nil
}

// A walk gathers what is below root, before anything is ignored.
type walk struct {
	root         string // absolute, with no symlink in it
	wanted       func(name string) bool
	files        []string
	repositories []string // folders with a .git of their own, which are not entered
	rules        worktree.IgnoreRules
}

func (w *walk) visit(name string, d fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	if name == "." {
		return w.readGitignore(name)
	}
	skip := d.Name() == ".git" || d.Name() == ".skillpm" || skill.IsToolArtifact(d.Name())
	if !d.IsDir() {
		if !skip && w.wanted(name) {
			w.files = append(w.files, name)
		}
		return nil
	}
	if skip {
		return fs.SkipDir
	}
	if _, err := os.Lstat(filepath.Join(w.root, name, ".git")); err == nil {
		w.repositories = append(w.repositories, name)
		return fs.SkipDir
	}
	return w.readGitignore(name)
}

func (w *walk) readGitignore(dir string) error {
	name := path.Join(dir, ".gitignore")
	if info, _ := os.Lstat(filepath.Join(w.root, name)); info == nil || !info.Mode().IsRegular() {
		return nil
	}
	text, err := os.ReadFile(filepath.Join(w.root, name))
	w.rules.Add(name, text)
	return err
}

// ignoreTest returns a function that reports whether a path of the walk is
// ignored. A rule that ignores all of root does not count, because the user named it.
func (w *walk) ignoreTest(ctx context.Context, git asker) (func(name string, isDir bool) bool, error) {
	if git == nil {
		return func(string, bool) bool { return false }, nil
	}
	dir, asked := git.open(w.root), slices.Concat(w.files, w.repositories)
	root := filepath.ToSlash(w.root)
	document := path.Join(root, skill.FileName)
	ignored, err := git.ignored(ctx, dir, w.root, asked)
	if err != nil {
		return nil, err
	}
	// Git has no useful answer outside a repository, or if it ignores everything.
	if ignored == nil || len(ignored) == len(asked) {
		inherited, err := git.inheritedRules(ctx, dir, w.root)
		inherited = inherited.Except(document)
		return func(name string, isDir bool) bool {
			return inherited.Match(path.Join(root, name), isDir) || w.rules.Match(name, isDir)
		}, err
	}

	// The rules of a repository around this one also cover its untracked files.
	outer, err := dir.OuterRules()
	outer = outer.Except(document)
	isCovered := func(name string) bool { return len(outer) > 0 && outer.Match(path.Join(root, name), false) }
	var tracked worktree.Index
	if err == nil && slices.ContainsFunc(w.files, isCovered) {
		tracked, err = dir.Tracked(ctx, ".")
	}
	return func(name string, isDir bool) bool {
		return ignored[name] || !isDir && isCovered(name) && !tracked.Has(name)
	}, err
}
