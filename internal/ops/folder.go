package ops

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/paths"
)

// changeFolder commits the ops that plan returns for the folder dir, which has
// no symlink in its path and need not be in a project. It is for changes that
// leave the lock alone. The workspace must have been opened with Peek.
func (w *Workspace) changeFolder(ctx context.Context, dir string, dryRun bool, plan func(*fstxn.Root, fstxn.Path) ([]fstxn.Op, error)) error {
	top := dir
	inProject := w.HasManifest() && paths.Contains(w.Root, dir)
	if inProject {
		top = w.Root
	}
	root, err := fstxn.Open(top)
	if err != nil {
		return err
	}
	defer root.Close()
	if !inProject {
		defer removeIdleState(filepath.Join(top, fstxn.StateDir))
	}
	access := Write
	if dryRun {
		access = Read
	}
	unlock, err := w.acquire(ctx, root, access)
	if err != nil {
		return err
	}
	defer unlock()
	name, _ := paths.Below(top, dir)
	folder, err := root.Resolve(name)
	if err != nil {
		return err
	}
	ops, err := plan(root, folder)
	if err == nil && !dryRun {
		_, err = root.Commit(ctx, ops)
	}
	return err
}

// removeIdleState removes a state folder that holds no journal and no backup.
func removeIdleState(dir string) {
	entries, err := os.ReadDir(dir)
	if err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() != ".gitignore" && e.Name() != "lock" }) {
		_ = os.Remove(filepath.Join(dir, ".gitignore")) // what is left does no harm
		_ = os.Remove(filepath.Join(dir, "lock"))
		_ = os.Remove(dir)
	}
}
