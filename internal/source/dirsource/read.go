package dirsource

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Read returns the files of the skill at dir below the absolute path top.
// Symlinks are followed, and may not lead out of top.
func Read(ctx context.Context, top, dir string, exclude manifest.Globs) source.Content {
	r := reader{top: paths.Real(top), exclude: exclude}
	r.visible = sync.OnceValues(func() ([]string, error) { return visibleFiles(ctx, r.top, anyName) })
	r.tracked = sync.OnceValues(func() (worktree.Index, error) { return worktree.Open(r.top).Tracked(ctx, ".") })
	if err := r.read(ctx, dir); err != nil {
		return source.Content{Err: err}
	}
	r.files.Sort()
	return source.Content{Files: r.files, Excluded: r.excluded, Warnings: r.warnings, Err: source.CheckFiles(r.files)}
}

type reader struct {
	top     string
	dir     string // the skill's folder below top, with no symlink in it
	exclude manifest.Globs
	// These describe all of top, and are needed only for symlinks.
	visible func() ([]string, error)
	tracked func() (worktree.Index, error)

	files    skill.Files
	excluded []string
	warnings []string
	steps    source.Steps
}

func (r *reader) read(ctx context.Context, dir string) error {
	resolved, err := r.resolve(dir)
	if err != nil {
		return diag.New(diag.UnsafePath, "the path %s %w", dir, err).WithHint("name the skill's own folder as the source")
	}
	r.dir = resolved
	names, err := visibleFiles(ctx, filepath.Join(r.top, resolved), anyName)
	for i := 0; err == nil && i < len(names); i++ {
		err = r.add(names[i], path.Join(resolved, names[i]), 0)
	}
	return err
}

func anyName(string) bool { return true }

// resolve follows the symlinks in name. Its error is a [source.BadLink].
func (r *reader) resolve(name string) (string, error) {
	target, err := filepath.EvalSymlinks(filepath.Join(r.top, name))
	if err != nil {
		return "", source.BadLink("dangles or loops")
	}
	rel, ok := paths.Below(r.top, target)
	if !ok {
		return "", source.BadLink("points outside the source's folder")
	}
	return rel, nil
}

// add lists the file or symlink at name, under the path as in the skill.
func (r *reader) add(as, name string, hops int) error {
	if err := r.steps.Take(as); err != nil {
		return err
	}
	if as != skill.FileName && r.exclude.Match(as) {
		r.excluded = append(r.excluded, as)
		return nil
	}
	file := filepath.Join(r.top, name)
	info, err := os.Lstat(file)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular() && len(r.files) == skill.MaxFiles:
		return skill.ErrTooManyFiles
	case info.Mode().IsRegular():
		var target string
		if target, err = r.textLinkTarget(name, info); target != "" {
			err = r.follow(as, name, target, hops)
		} else {
			r.files = append(r.files, skill.DiskFile(as, file, info))
		}
	case info.Mode().Type() == fs.ModeSymlink:
		err = r.follow(as, name, name, hops)
	}
	if why, ok := errors.AsType[source.BadLink](err); ok {
		return diag.New(diag.UnsafePath, "the symlink %s %s", as, why).WithHint("replace it with a copy of its target, or remove it")
	}
	return err
}

// textLinkTarget returns where a file leads, if it is a symlink that git checked
// out as text, or else "". It asks git only if the text is the path of a file.
func (r *reader) textLinkTarget(name string, info fs.FileInfo) (string, error) {
	if info.Size() == 0 || info.Size() > 1024 {
		return "", nil
	}
	text, _ := os.ReadFile(filepath.Join(r.top, name)) // hashing the file reports any error
	target := path.Join(path.Dir(name), string(text))
	if info, _ := os.Lstat(filepath.Join(r.top, target)); info == nil {
		return "", nil
	}
	index, err := r.tracked()
	if !index.IsSymlink(name) {
		return "", err
	}
	return target, nil
}

// follow adds the file or folder that the symlink at link leads to.
func (r *reader) follow(as, link, target string, hops int) error {
	target, err := r.resolve(target)
	if err != nil {
		return err
	}
	if paths.Within(target, link) && paths.Within(r.dir, target) && len(r.warnings) < skill.MaxFiles {
		r.warnings = append(r.warnings, source.SelfLinkWarning(as))
		return nil
	}
	if paths.Within(target, link) || hops >= skill.MaxDepth {
		return source.BadLink("loops")
	}
	visible, err := r.visible()
	if err != nil {
		return err
	}
	if _, isFile := slices.BinarySearch(visible, target); isFile {
		return r.add(as, target, hops+1)
	}
	first, _ := slices.BinarySearch(visible, target+"/")
	end := first
	for ; end < len(visible) && paths.Within(target, visible[end]); end++ {
		if err := r.add(as+strings.TrimPrefix(visible[end], target), visible[end], hops+1); err != nil {
			return err
		}
	}
	if end == first {
		return source.BadLink("points to nothing that git would commit")
	}
	return nil
}
