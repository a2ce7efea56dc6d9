package project

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Discover returns the roots of the projects at or below top, as [Among] does.
// In a git repository it leaves out what git ignores, and nested repositories.
// If any paths are given, it looks only above and below those. All are absolute,
// with no symlink in them.
func Discover(ctx context.Context, top string, only ...string) ([]string, error) {
	if len(only) == 0 {
		only = []string{top}
	}
	folders := []string{top}
	for _, start := range only {
		for dir := start; dir != top && paths.Contains(top, dir); dir = filepath.Dir(dir) {
			folders = append(folders, dir)
		}
		if info, err := os.Stat(start); err != nil || !info.IsDir() || !paths.Contains(top, start) || isInSkippedFolder(top, start) {
			continue
		}
		below, err := candidates(ctx, start)
		if err != nil {
			return nil, err
		}
		folders = append(folders, below...)
	}
	return Among(top, folders), nil
}

var recordNames = []string{manifest.FileName, lockfile.FileName}

// candidates lists the folders below dir that have a manifest or a lock.
func candidates(ctx context.Context, dir string) (folders []string, err error) {
	repo := worktree.Open(dir)
	top, useGit := repo.Top()
	if useGit && top != dir {
		// Git would list nothing in a folder that it ignores.
		ignored, err := repo.Ignored(ctx, []string{"."})
		if err != nil {
			return nil, err
		}
		useGit = len(ignored) == 0
	}
	if useGit {
		files, err := repo.Named(ctx, recordNames...)
		for _, file := range files {
			folders = append(folders, filepath.Dir(filepath.Join(dir, file)))
		}
		return folders, err
	}
	err = filepath.WalkDir(dir, func(file string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || file == dir:
			return err
		case !e.IsDir():
			if slices.Contains(recordNames, e.Name()) {
				folders = append(folders, filepath.Dir(file))
			}
			return nil
		case holdsNoProjects(file):
			return fs.SkipDir
		case exists(file, ".git"):
			if top, _ := worktree.Open(file).Top(); top == file {
				inner, err := candidates(ctx, file)
				folders = append(folders, inner...)
				if err != nil {
					return err
				}
				return fs.SkipDir
			}
		}
		return ctx.Err()
	})
	return folders, err
}

// holdsNoProjects reports whether dir is a tool's folder, or a skill where skills are installed.
func holdsNoProjects(dir string) bool {
	name := filepath.Base(dir)
	return name == ".git" || name == fstxn.StateDir || skill.IsToolArtifact(name) || isInstalledSkill(dir)
}

func isInstalledSkill(dir string) bool {
	parent := filepath.Dir(dir)
	return (filepath.Base(parent) == manifest.DefaultDir || exists(parent, ".receipts")) && exists(dir, skill.FileName)
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// Among returns those of folders that are projects at or below top, sorted, so
// that a project comes before those inside it. A project may be broken.
//
// A folder is a project if it has a lock of skillpm's. Without one, it needs a
// manifest that [manifest.Recognize] accepts, and that the "lint.ignore" of no
// project around it matches. Nothing inside an installed skill is a project.
func Among(top string, folders []string) (roots []string) {
	settings := map[string]func() (*manifest.Manifest, error){} // parsed only if there is a project inside
	around := func(dir string, test func(root string, m *manifest.Manifest) bool) bool {
		for root := dir; root != top; {
			root = filepath.Dir(root)
			if settings[root] == nil {
				continue
			}
			if m, err := settings[root](); err == nil && test(root, m) {
				return true
			}
		}
		return false
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		data, hasManifest := readRecord(dir, manifest.FileName)
		if !paths.Contains(top, dir) || !hasManifest && !exists(dir, lockfile.FileName) || isInSkippedFolder(top, dir) {
			continue
		}
		isInstalled := around(dir, func(root string, m *manifest.Manifest) bool { return paths.Contains(filepath.Join(root, m.Dir), dir) })
		isIgnored := around(dir, func(root string, m *manifest.Manifest) bool {
			rel, _ := paths.Below(root, dir)
			return m.Lint.Ignore.Match(rel)
		})
		if isInstalled || (!hasManifest || isIgnored || !manifest.Recognize(data)) && !hasOwnLock(dir, hasManifest) {
			continue
		}
		roots = append(roots, dir)
		settings[dir] = sync.OnceValues(func() (*manifest.Manifest, error) { return manifest.Parse(data) })
	}
	return roots
}

// InstallerOf returns the project above dir whose skills folder is or holds dir.
func InstallerOf(dir string) (root string, ok bool) {
	root = RootAround(filepath.Dir(dir))
	data, _ := readRecord(root, manifest.FileName)
	m, err := manifest.Parse(data)
	return root, err == nil && !exists(dir, ".git") && paths.Contains(filepath.Join(root, m.Dir), dir)
}

// isInSkippedFolder reports whether dir is or lies in a tool's folder or an installed skill, below top.
func isInSkippedFolder(top, dir string) bool {
	for ; dir != top; dir = filepath.Dir(dir) {
		if holdsNoProjects(dir) {
			return true
		}
	}
	return false
}

// hasOwnLock reports whether dir has a lock that skillpm wrote. `npx skills` has
// a lock of the same name, in version 1, and no manifest.
func hasOwnLock(dir string, hasManifest bool) bool {
	data, ok := readRecord(dir, lockfile.FileName)
	if !ok {
		return false
	}
	lock, err := lockfile.Parse(data)
	if err != nil {
		return hasManifest
	}
	return len(lock.Skills) > 0 || hasManifest && len(lock.Foreign) == 0
}

// maxRecordSize is far above the lock of 10,000 skills.
const maxRecordSize = 64 << 20

// readRecord reports whether dir has the file. If it cannot be read, the data is
// nil, and opening the project will say why.
func readRecord(dir, name string) (data []byte, ok bool) {
	info, err := os.Stat(filepath.Join(dir, name))
	if err == nil && info.Mode().IsRegular() && info.Size() <= maxRecordSize {
		data, _ = os.ReadFile(filepath.Join(dir, name))
	}
	return data, err == nil && !info.IsDir() || err != nil && exists(dir, name)
}
