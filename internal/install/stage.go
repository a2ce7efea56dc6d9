package install

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"

	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An op is a planned step, with what it needs staged.
type op struct {
	step
	backup bool // keep what is evicted or swapped out
	restat bool // git may have converted the file that this replaces

	// What to put: one of these.
	folder skill.Files
	file   skill.File
	link   string

	mode     fs.FileMode // of a file that is swapped in
	previous []byte      // the file that is swapped out
}

func evictOp(place string, before stamp, backup bool) *op {
	return &op{step: step{Verb: evict, Place: place, Before: before}, backup: backup}
}

func putOp(place string) *op { return &op{step: step{Verb: put, Place: place}} }

// stage writes all that is new, and returns the renames that remain. What is
// to be kept will go to the folder backup.
func (d *Disk) stage(ctx context.Context, ops []*op, backup string) (journal, error) {
	if err := d.makeStateDir(); err != nil {
		return journal{}, err
	}
	if err := d.root.Mkdir(d.stagingDir(), 0o755); err != nil {
		return journal{}, err
	}
	staging, err := d.root.OpenRoot(d.stagingDir())
	if err != nil {
		return journal{}, err
	}
	defer staging.Close()

	var evicts, arrivals []*op
	for i, o := range ops {
		slot := path.Join(d.stagingDir(), strconv.Itoa(i))
		if o.backup {
			o.Old = d.backupPlace(backup, o.Place)
		} else if o.Verb != put {
			o.Old = slot + ".old"
		}
		if o.Verb == evict {
			evicts = append(evicts, o)
		} else {
			o.New = slot
			arrivals = append(arrivals, o)
		}
	}
	if err := parallel.Each(ctx, arrivals, func(o *op) error { return d.stageOp(ctx, staging, o) }); err != nil {
		return journal{}, err
	}
	j := journal{Folders: d.missingFolders(arrivals)}
	for _, o := range slices.Concat(evicts, arrivals) {
		j.Steps = append(j.Steps, o.step)
	}
	return j, ctx.Err()
}

// missingFolders lists the folders that ops need and lack, outermost first.
func (d *Disk) missingFolders(ops []*op) []string {
	var missing []string
	seen := map[string]bool{".": true}
	for _, o := range ops {
		for dir := path.Dir(o.Place); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			if info, err := d.root.Lstat(dir); err != nil || !info.IsDir() {
				missing = append(missing, dir)
			}
		}
	}
	slices.Sort(missing)
	return missing
}

func (d *Disk) stageOp(ctx context.Context, staging *os.Root, o *op) (err error) {
	switch slot := path.Base(o.New); {
	case o.link != "":
		err = symlink(staging, o.link, slot)
	case o.folder != nil:
		err = writeFolder(ctx, staging, slot, o.folder)
	case o.Verb == swap:
		err = d.stageSwap(o)
	default:
		err = writeFile(staging, slot, o.file, modeOf(o.file), false)
	}
	if err != nil {
		return err
	}
	o.After, err = d.stamp(o.New)
	return err
}

// stageSwap syncs both versions, since either may become the only one.
func (d *Disk) stageSwap(o *op) error {
	if err := d.root.MkdirAll(path.Dir(o.Old), 0o755); err != nil {
		return err
	}
	for place, content := range map[string]skill.File{o.Old: skill.NewFile("", o.previous, false), o.New: o.file} {
		if err := writeFile(d.root, place, content, o.mode, true); err != nil {
			return err
		}
		// The umask must not change the mode of a file that was there.
		if err := d.root.Chmod(place, o.mode); err != nil {
			return err
		}
	}
	return nil
}

func writeFolder(ctx context.Context, parent *os.Root, name string, files skill.Files) error {
	if err := parent.Mkdir(name, 0o755); err != nil {
		return err
	}
	root, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer root.Close()
	made := "."
	for _, f := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		if dir := path.Dir(f.Path); dir != made && dir != "." {
			if err := root.MkdirAll(dir, 0o755); err != nil {
				return err
			}
			made = dir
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
	_, err = content.WriteTo(f)
	if err == nil && durable {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}
