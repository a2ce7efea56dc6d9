package install

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An op is a planned step, with what it needs staged.
type op struct {
	step
	backup bool // keep what is evicted or swapped out

	// What to put: one of these.
	folder skill.Files
	file   skill.File
	link   string

	mode     fs.FileMode // of a file that is swapped in
	previous []byte      // the file that is swapped out
}

// Commit carries the plan out, or else changes nothing. It returns where
// backups went, or "". The caller holds the lock.
func (p *Plan) Commit(ctx context.Context) (backup string, err error) {
	d := p.disk
	if err := p.planState(); err != nil || len(p.ops) == 0 {
		return "", err
	}
	hadState := d.exists(d.state)
	defer func() {
		if err == nil || d.Interrupted() {
			return
		}
		_ = d.root.RemoveAll(d.stagingDir())
		if !hadState && !d.exists(path.Join(d.state, "backup")) {
			_ = d.root.RemoveAll(d.state)
		}
		if fail.CodeOf(err) == fail.Failed && ctx.Err() == nil {
			err = fail.New(fail.Failed, "cannot write to the project: %w", err).
				WithHint("nothing was changed; check the folder's permissions and the disk's free space")
		}
	}()

	j, backup, err := p.stage(ctx)
	if err != nil {
		return "", err
	}
	// What is only put in place can be fetched again, so it is not worth a sync.
	displaces := slices.ContainsFunc(j.Steps, func(s step) bool { return s.Verb != put })
	pause()
	if err := d.writeJournal(j, displaces); err != nil {
		return "", err
	}
	if err := d.forward(j); err != nil {
		if _, undoErr := d.back(j); undoErr != nil {
			return "", fmt.Errorf("%w; undoing the change failed too, and the next command will try again: %w", err, undoErr)
		}
		return "", cmp.Or(d.finish(), err)
	}
	if backup != "" {
		backup = d.showPlace(backup)
	}
	return backup, d.finish()
}

func (p *Plan) planState() error {
	slices.Sort(p.next.Links)
	slices.Sort(p.next.Into)
	data, err := json.Marshal(p.next)
	if err != nil {
		return err
	}
	isEmpty := len(p.next.Skills)+len(p.next.Copies)+len(p.next.Links)+len(p.next.Into) == 0
	if bytes.Equal(data, p.rawState) || isEmpty && p.rawState == nil {
		return nil
	}
	// With nothing else to do, a project that cannot be written is fine as it is.
	if len(p.ops) == 0 && !p.disk.isWritable() {
		return nil
	}
	return p.writeText(path.Join(p.disk.state, stateFile), p.rawState, data, false)
}

func (d *Disk) isWritable() bool {
	probe := d.probePlace()
	return d.root.Mkdir(probe, 0o700) == nil && d.root.Remove(probe) == nil
}

// stage writes all that is new, and returns the renames that remain.
func (p *Plan) stage(ctx context.Context) (j journal, backup string, err error) {
	d := p.disk
	if err := cmp.Or(d.makeStateDir(), d.root.RemoveAll(d.stagingDir()), d.root.Mkdir(d.stagingDir(), 0o755)); err != nil {
		return j, "", err
	}
	staging, err := d.root.OpenRoot(d.stagingDir())
	if err != nil {
		return j, "", err
	}
	defer staging.Close()

	isEvict := func(o *op) bool { return o.Verb == evict }
	ops := slices.DeleteFunc(slices.Clone(p.ops), func(o *op) bool { return !isEvict(o) })
	ops = append(ops, slices.DeleteFunc(slices.Clone(p.ops), isEvict)...)

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, o := range ops {
		slot := strconv.Itoa(i)
		if o.backup {
			backup = cmp.Or(backup, d.newBackupDir())
			o.Old = d.backupPlace(backup, o.Place)
		} else if o.Verb != put {
			o.Old = path.Join(d.stagingDir(), slot+".old")
		}
		if o.Verb != evict {
			group.Go(func() error { return d.stageOp(ctx, staging, slot, o) })
		}
	}
	if err := group.Wait(); err != nil {
		return j, "", err
	}
	looked := map[string]bool{".": true}
	for _, o := range ops {
		j.Steps = append(j.Steps, o.step)
		for dir := path.Dir(o.Place); o.Verb == put && !looked[dir]; dir = path.Dir(dir) {
			looked[dir] = true
			if info, err := d.root.Lstat(dir); err != nil || !info.IsDir() {
				j.Folders = append(j.Folders, dir)
			}
		}
	}
	slices.Sort(j.Folders)
	return j, backup, nil
}

func (d *Disk) stageOp(ctx context.Context, staging *os.Root, slot string, o *op) (err error) {
	switch {
	case o.link != "":
		err = staging.Symlink(o.link, slot)
	case o.folder != nil:
		err = writeFolder(ctx, staging, slot, o.folder)
	case o.Verb == swap:
		err = cmp.Or(
			d.root.MkdirAll(path.Dir(o.Old), 0o755),
			writeFile(d.root, o.Old, skill.NewFile("", o.previous, false), o.mode, false),
			writeFile(staging, slot, o.file, o.mode, true),
			staging.Chmod(slot, o.mode), // whatever the umask
		)
	default:
		err = writeFile(staging, slot, o.file, modeOf(o.file), false)
	}
	if o.New = path.Join(d.stagingDir(), slot); err == nil {
		o.After, err = d.stamp(o.New)
	}
	return err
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
	made := "."
	for _, f := range files {
		if dir := path.Dir(f.Path); dir != made && dir != "." {
			made, err = dir, root.MkdirAll(dir, 0o755)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := writeFile(root, f.Path, f, modeOf(f), false); err != nil {
			return err
		}
	}
	return nil
}

func modeOf(f skill.File) fs.FileMode {
	if f.Executable {
		return 0o755
	}
	return 0o644
}

func writeFile(root *os.Root, name string, content skill.File, mode fs.FileMode, durable bool) error {
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err = content.WriteTo(f); err == nil && durable {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}
