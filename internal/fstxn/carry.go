package fstxn

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/skill"
)

// carry copies op's carried paths into the staged folder, with their modes,
// symlinks and empty folders. It leaves out sockets and the like.
func (r *Root) carry(ctx context.Context, op Op, staged Path) error {
	copyEntry := func(from string, d fs.DirEntry, err error) error {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		name, _ := paths.Below(r.Abs(op.from), from)
		to := string(staged.Join(name))
		switch {
		case d.IsDir():
			// The owner must be able to fill the folder, and to remove it again.
			return cmp.Or(r.fs.MkdirAll(to, 0o700), r.fs.Chmod(to, info.Mode().Perm()|0o700))
		case d.Type().IsRegular():
			return writeFile(r.fs, to, skill.DiskFile(name, from, info), info.Mode().Perm(), false)
		case d.Type() != fs.ModeSymlink:
			return nil
		}
		target, err := os.Readlink(from)
		// A relative link that leaves the folder must still lead to the same place.
		if old := filepath.Join(filepath.Dir(from), target); err == nil && !filepath.IsAbs(target) && !paths.Contains(r.Abs(op.from), old) {
			target, err = filepath.Rel(r.Abs(op.Path.Join(path.Dir(name))), old)
		}
		if err != nil {
			return err
		}
		return r.fs.Symlink(target, to)
	}
	for _, name := range op.carried {
		if err := r.fs.MkdirAll(string(staged.Join(path.Dir(name))), 0o755); err != nil {
			return err
		}
		if err := filepath.WalkDir(r.Abs(op.from.Join(name)), copyEntry); err != nil {
			return err
		}
	}
	return nil
}
