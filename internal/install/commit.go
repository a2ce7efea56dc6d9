package install

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
)

// Commit carries the plan out, or else changes nothing. It returns where
// backups went, or "". The caller holds the lock, and has called Recover.
func (p *Plan) Commit(ctx context.Context) (string, error) {
	if err := p.planState(); err != nil || len(p.ops) == 0 {
		return "", err
	}
	d := p.disk
	p.pruneDropped()
	hadState, backup := d.exists(d.state), d.newBackupDir()

	j, err := d.stage(ctx, p.ops, backup)
	if err == nil {
		pause()
		// What is only put in place can be fetched again, so it is not worth a sync.
		err = d.writeJournal(j, slices.ContainsFunc(j.Steps, func(s step) bool { return s.Verb != put }))
	}
	if err != nil {
		return "", d.abandon(ctx, err, backup, hadState)
	}

	r := &replay{Disk: d, journal: j}
	if err := r.forward(); err != nil {
		if undoErr := r.back(); undoErr != nil {
			return "", fmt.Errorf("%w; undoing the change failed too, and the next command will try again: %w", err, undoErr)
		}
		if err := d.finish(); err != nil {
			return "", err
		}
		if r.rescued != "" {
			return "", fmt.Errorf("%w; what had been written meanwhile is in %s", err, d.showPlace(r.rescued))
		}
		return "", d.abandon(ctx, err, backup, hadState)
	}
	defer p.restat(ctx)
	if !d.exists(backup) {
		return "", d.finish()
	}
	return d.showPlace(backup), d.finish()
}

// restat keeps `git status` clean where a skill's own .gitattributes, which
// outranks the marked block, had git convert line ends that are now put back.
func (p *Plan) restat(ctx context.Context) {
	var names []string
	for _, o := range p.ops {
		if o.restat {
			names = append(names, p.disk.nameOf(o.Place))
		}
	}
	if len(names) > 0 && p.Vendor {
		git.Restat(ctx, p.disk.dir, names)
	}
}

// abandon removes the traces of a commit that changed nothing, whose backup
// therefore holds only copies, and explains why it failed.
func (d *Disk) abandon(ctx context.Context, cause error, backup string, hadState bool) error {
	_ = d.root.RemoveAll(d.stagingDir())
	_ = d.root.RemoveAll(backup)
	d.removeEmpty(d.backupsDir())
	if !hadState {
		_ = d.root.RemoveAll(d.state)
	}
	if diag.CodeOf(cause) != diag.Failed || ctx.Err() != nil {
		return cause
	}
	return diag.New(diag.Failed, "cannot write to the project: %w", cause).
		WithHint("nothing was changed; check the folder's permissions and the disk's free space")
}

// newBackupDir returns a place that no backup has yet.
func (d *Disk) newBackupDir() string {
	stem := path.Join(d.backupsDir(), time.Now().UTC().Format("20060102T150405Z"))
	dir := stem
	for n := 2; d.exists(dir); n++ {
		dir = stem + "-" + strconv.Itoa(n)
	}
	return dir
}

func (d *Disk) backupPlace(backup, place string) string {
	return path.Join(backup, strings.TrimPrefix(place, d.placeOf(d.dir)+"/"))
}
