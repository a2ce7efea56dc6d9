package install

import (
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
)

// A replay takes a journal's steps, forward or back, from wherever they stand.
type replay struct {
	*Disk
	journal

	// wary is set for a journal that was read from the disk. A commit's
	// places have no symlink in them, but a forged one could plant its own.
	wary bool

	rescued string // the backup of what was written after the commit began
}

func (r *replay) happened(s step) bool {
	if s.Verb == evict {
		return r.exists(s.Old)
	}
	return !r.exists(s.New)
}

// forward takes the steps that have not happened yet.
func (r *replay) forward() error {
	for _, s := range r.Steps {
		if r.happened(s) {
			continue
		}
		pause()
		now, err := r.stamp(s.Place)
		if err != nil {
			return err
		}
		if now != s.Before {
			return errChanged(r.showPlace(s.Place))
		}
		from, to := s.New, s.Place
		if s.Verb == evict {
			from, to = s.Place, s.Old
		}
		if err := r.move(from, to); err != nil {
			return err
		}
		r.prune(s)
	}
	return nil
}

func errChanged(name string) error {
	return diag.New(diag.LocalEdits, "%s changed while skillpm was running", name).WithHint("run the command again")
}

func (r *replay) prune(s step) {
	dir := path.Dir(s.Place)
	for s.PruneTo != "" && dir != s.PruneTo && r.isPublic(dir) && r.removeEmpty(dir) {
		dir = path.Dir(dir)
	}
}

// back undoes the steps that have happened. Whatever was written since goes
// to a backup.
func (r *replay) back() error {
	r.Undoing = true
	if err := r.writeJournal(r.journal, true); err != nil {
		return err
	}
	var evicts []step
	for _, s := range slices.Backward(r.Steps) {
		if s.Verb == evict {
			evicts = append(evicts, s)
		} else if err := r.takeBack(s); err != nil {
			return err
		}
	}
	for _, dir := range slices.Backward(r.Folders) {
		r.removeEmpty(dir)
	}
	// From here on, what stands at an evicted place may be the old content
	// again, which must not be taken for what a later step put there.
	if err := r.writeJournal(journal{Steps: evicts, Undoing: true}, true); err != nil {
		return err
	}
	for _, s := range evicts {
		if err := r.takeBack(s); err != nil {
			return err
		}
	}
	return nil
}

// takeBack undoes one step, unless it never happened or is undone already.
func (r *replay) takeBack(s step) error {
	if !r.happened(s) || s.Verb == swap && !r.exists(s.Old) {
		return nil
	}
	pause()
	now, err := r.stamp(s.Place)
	if err != nil {
		return err
	}
	switch {
	case now != "" && (now != s.After || s.Verb == evict):
		err = r.rescue(s.Place)
	case now != "" && s.Verb == put:
		err = r.move(s.Place, s.New)
	}
	if err != nil || s.Verb == put {
		return err
	}
	return r.move(s.Old, s.Place)
}

// rescue moves what is at place to a backup.
func (r *replay) rescue(place string) error {
	if r.rescued == "" {
		r.rescued = r.newBackupDir()
	}
	to := r.backupPlace(r.rescued, place)
	for r.exists(to) {
		to += "~"
	}
	return r.move(place, to)
}

func (r *replay) move(from, to string) error {
	for _, place := range []string{from, to} {
		if r.wary && r.isBehindLink(place) {
			return diag.New(diag.UnsafePath, "%s lies behind a symlink", r.showPlace(place))
		}
	}
	return r.Disk.move(from, to)
}
