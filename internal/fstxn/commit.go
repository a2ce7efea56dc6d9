package fstxn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Commit carries out all of ops, or none. It returns the folder that backups
// went to, as messages print it, or "". The caller holds the exclusive lock
// and has called Recover.
func (r *Root) Commit(ctx context.Context, ops []Op) (backup string, err error) {
	if len(ops) == 0 {
		return "", nil
	}
	hadStateDir, backupDir := r.Exists(r.state), r.newBackupDir()
	// abandon cleans up once the project is as it was. The backup then holds only copies.
	abandon := func(cause error) error {
		_ = r.fs.RemoveAll(string(r.stagingDir()))
		_ = r.fs.RemoveAll(string(backupDir))
		r.removeEmpty(r.backupsDir())
		if !hadStateDir {
			_ = r.fs.RemoveAll(string(r.state))
		}
		if diag.CodeOf(cause) != diag.Failed || ctx.Err() != nil {
			return cause
		}
		return diag.New(diag.Failed, "cannot write to the project: %w", cause).
			WithHint("nothing was changed; check the folder's permissions and the disk's free space")
	}

	j, err := r.stage(ctx, ops, backupDir)
	if err == nil {
		beforeStep()
		// A transaction that only creates files can be repeated, so it skips the sync.
		err = r.writeJournal(j, slices.ContainsFunc(j.Steps, func(s step) bool { return s.Kind != put }))
	}
	if err != nil {
		return "", abandon(err)
	}

	run := &replay{Root: r, journal: j}
	if err := run.forward(); err != nil {
		if undoErr := run.undo(); undoErr != nil {
			return "", fmt.Errorf("%w; undoing the change failed too, and the next command will try again: %w", err, undoErr)
		}
		if err := r.removeJournal(); err != nil {
			return "", err
		}
		if run.rescued != "" {
			return "", fmt.Errorf("%w; files that were written in the meantime are in %s", err, r.ShowPath(run.rescued))
		}
		return "", abandon(err)
	}
	if r.Exists(backupDir) {
		backup = r.ShowPath(backupDir)
	}
	return backup, r.removeJournal()
}

// newBackupDir returns a path for a backup that is not in use.
func (r *Root) newBackupDir() Path {
	stem := r.backupsDir().Join(time.Now().UTC().Format("20060102T150405Z"))
	dir := stem
	for n := 2; r.Exists(dir); n++ {
		dir = stem + Path("-"+strconv.Itoa(n))
	}
	return dir
}

// inBackup returns where p goes in the backup folder dir.
func (r *Root) inBackup(dir, p Path) Path {
	return dir.Join(strings.TrimPrefix(string(p), string(r.Project())+"/"))
}

// stage writes all new content, and returns the renames that remain.
func (r *Root) stage(ctx context.Context, ops []Op, backupDir Path) (journal, error) {
	if err := r.makeStateDir(); err != nil {
		return journal{}, err
	}
	if err := r.fs.Mkdir(string(r.stagingDir()), 0o755); err != nil {
		return journal{}, err
	}
	staging, err := r.fs.OpenRoot(string(r.stagingDir()))
	if err != nil {
		return journal{}, err
	}
	defer staging.Close()

	steps := make([]step, len(ops))
	err = parallel.Each(ctx, parallel.Indexes(len(ops)), func(i int) (err error) {
		op, s, slot := ops[i], &steps[i], r.stagingDir().Join(strconv.Itoa(i))
		*s = step{Kind: op.kind, Path: op.Path, Before: op.before, PruneTo: op.PruneTo}
		if op.Backup {
			s.Old = r.inBackup(backupDir, op.Path)
		} else if op.kind != put {
			s.Old = slot + ".old"
		}
		switch {
		case op.kind != evict:
			s.New = slot
			if err = r.stageContent(ctx, staging, op, *s); err == nil {
				s.After, err = r.stamp(s.New)
			}
		case op.before == "": // from BackUp, which takes whatever is there
			s.Before, err = r.stamp(op.Path)
		}
		return err
	})
	if err != nil {
		return journal{}, err
	}
	removals := slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.Kind != evict })
	others := slices.DeleteFunc(steps, func(s step) bool { return s.Kind == evict })
	return journal{Steps: append(removals, others...), Folders: r.missingFolders(others)}, ctx.Err()
}

// missingFolders lists the folders that steps will create, outermost first.
func (r *Root) missingFolders(steps []step) []Path {
	var missing []Path
	seen := map[Path]bool{".": true}
	for _, s := range steps {
		for dir := s.Path.Dir(); !seen[dir]; dir = dir.Dir() {
			seen[dir] = true
			if info, err := r.fs.Lstat(string(dir)); err != nil || !info.IsDir() {
				missing = append(missing, dir)
			}
		}
	}
	slices.Sort(missing)
	return missing
}

func (r *Root) stageContent(ctx context.Context, staging *os.Root, op Op, s step) error {
	switch slot := s.New.Base(); {
	case op.link != "":
		return symlink(staging, op.link, slot)
	case op.folder != nil:
		if err := writeFolder(ctx, staging, slot, op.folder); err != nil {
			return err
		}
		return r.carry(ctx, op, s.New)
	case op.kind == put:
		return writeFile(staging, slot, op.file, modeOf(op.file), false)
	}
	// A swap syncs both versions, because either may end up as the only one.
	if err := r.fs.MkdirAll(string(s.Old.Dir()), 0o755); err != nil {
		return err
	}
	for p, content := range map[Path]skill.File{s.Old: skill.NewFile("", op.previous, false), s.New: op.file} {
		if err := writeFile(r.fs, string(p), content, op.mode, true); err != nil {
			return err
		}
		// The umask must not change the mode of an existing file.
		if err := r.fs.Chmod(string(p), op.mode); err != nil {
			return err
		}
	}
	return nil
}

func writeFolder(ctx context.Context, parent *os.Root, name string, files skill.Files) error {
	if err := parent.MkdirAll(name, 0o755); err != nil {
		return err
	}
	root, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer root.Close()
	// Each folder is opened once, because an os.Root opens every folder of a path.
	for len(files) > 0 && err == nil {
		f, n := files[0], 1
		if dir, _, isNested := strings.Cut(f.Path, "/"); isNested {
			var inside skill.Files
			for _, f := range files {
				if f.Path, isNested = strings.CutPrefix(f.Path, dir+"/"); !isNested {
					break
				}
				inside = append(inside, f)
			}
			n, err = len(inside), writeFolder(ctx, root, dir, inside)
		} else {
			err = writeFile(root, f.Path, f, modeOf(f), false)
		}
		files, err = files[n:], cmp.Or(err, ctx.Err())
	}
	return err
}

func modeOf(f skill.File) fs.FileMode {
	if f.Executable {
		return 0o755
	}
	return 0o644
}

func writeFile(root *os.Root, name string, content skill.File, mode fs.FileMode, sync bool) error {
	// As in skill.DiskFile, O_NONBLOCK only saves system calls.
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, mode)
	if err != nil {
		return err
	}
	_, err = content.WriteTo(f)
	if err == nil && sync {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}
