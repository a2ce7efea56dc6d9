package dirsource

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/skill"
)

// visibleFiles lists, in order, the wanted files and symlinks below root that
// git would commit. Outside a repository, or if git ignores all of root, it
// applies the ignore rules itself, apart from those that cover all of root.
func visibleFiles(ctx context.Context, root string, wanted func(name string) bool) ([]string, error) {
	w := walk{root: root, wanted: wanted}
	if err := fs.WalkDir(os.DirFS(root), ".", w.visit); err != nil {
		return nil, err
	}
	asked := slices.Concat(w.files, w.repositories)
	dir := worktree.Open(root)
	ignored, err := dir.Ignored(ctx, asked)
	if err != nil {
		return nil, err
	}
	isIgnored := func(name string, _ bool) bool { return ignored[name] }
	if len(asked) > 0 && (ignored == nil || len(ignored) == len(asked)) {
		inherited, err := dir.InheritedRules(ctx)
		if err != nil {
			return nil, err
		}
		top := filepath.ToSlash(paths.Real(root))
		inherited = inherited.Except(path.Join(top, skill.FileName))
		isIgnored = func(name string, isDir bool) bool {
			return inherited.Match(path.Join(top, name), isDir) || w.rules.Match(name, isDir)
		}
	}
	names := slices.DeleteFunc(w.files, func(name string) bool { return isIgnored(name, false) })
	// A nested repository has its own rules.
	for _, dir := range slices.DeleteFunc(w.repositories, func(dir string) bool { return isIgnored(dir, true) }) {
		inner, err := visibleFiles(ctx, filepath.Join(root, dir), wanted)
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
	root         string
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
