package source

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/skill"
)

// visibleFiles lists, in order, the wanted files and symlinks below root that
// git would commit. Git itself decides, if root is a part of a work tree that
// it tracks. Otherwise the .gitignore files below root do.
func visibleFiles(ctx context.Context, root string, wanted func(name string) bool) ([]string, error) {
	s := survey{root: root, wanted: wanted}
	if err := fs.WalkDir(os.DirFS(root), ".", s.visit); err != nil {
		return nil, err
	}
	// Git refuses a question about a path inside a submodule, so each nested
	// repository is asked about as a whole, and then answers for itself.
	asked := slices.Concat(s.files, s.repositories)
	ignored, inRepo, err := git.Ignored(ctx, root, asked)
	if err != nil {
		return nil, err
	}
	slices.Sort(ignored)
	matcher := gitignore.NewMatcher(s.patterns)
	isIgnored := func(name string, isDir bool) bool {
		if inRepo && len(ignored) < len(asked) {
			_, found := slices.BinarySearch(ignored, name)
			return found
		}
		return matcher.Match(strings.Split(name, "/"), isDir)
	}

	names := slices.DeleteFunc(s.files, func(name string) bool { return isIgnored(name, false) })
	for _, dir := range slices.DeleteFunc(s.repositories, func(dir string) bool { return isIgnored(dir, true) }) {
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

// A survey is what lies below root, before anything is ignored.
type survey struct {
	root         string
	wanted       func(name string) bool
	files        []string
	repositories []string // folders with a .git of their own, which are not entered
	patterns     []gitignore.Pattern
}

func (s *survey) visit(name string, d fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	if name == "." {
		return s.readGitignore(name)
	}
	isTools := d.Name() == ".git" || d.Name() == ".skillpm" || skill.IsToolArtifact(d.Name())
	if !d.IsDir() {
		if !isTools && s.wanted(name) {
			s.files = append(s.files, name)
		}
		return nil
	}
	if isTools {
		return fs.SkipDir
	}
	if _, err := os.Lstat(filepath.Join(s.root, name, ".git")); err == nil {
		s.repositories = append(s.repositories, name)
		return fs.SkipDir
	}
	return s.readGitignore(name)
}

func (s *survey) readGitignore(dir string) error {
	file := filepath.Join(s.root, dir, ".gitignore")
	if info, _ := os.Lstat(file); info == nil || !info.Mode().IsRegular() {
		return nil
	}
	data, err := os.ReadFile(file)
	var domain []string
	if dir != "." {
		domain = strings.Split(dir, "/")
	}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && line[0] != '#' {
			s.patterns = append(s.patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return err
}
