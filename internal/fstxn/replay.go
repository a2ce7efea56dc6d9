package fstxn

import (
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
)

// Interrupted reports whether a transaction was cut short.
func (r *Root) Interrupted() bool { return r.Exists(r.journalFile()) }

// Recover finishes or undoes an interrupted transaction. It returns a sentence
// that says which, or "" if there was none. The caller holds the exclusive lock.
func (r *Root) Recover() (string, error) {
	if !r.Exists(r.stagingDir()) {
		return "", nil
	}
	if !r.Interrupted() {
		_ = r.fs.RemoveAll(string(r.stagingDir())) // if this fails, so will Commit
		return "", nil
	}
	outcome, err := r.replayJournal()
	if err != nil {
		return "", diag.New(diag.InvalidState, "cannot recover the interrupted command: %w", err).
			WithHint("try again, or take what you need from %s, remove that folder, and run `skillpm install`", r.ShowPath(r.stagingDir()))
	}
	return outcome, r.removeJournal()
}

func (r *Root) replayJournal() (string, error) {
	j, err := r.readJournal()
	if err != nil {
		return "", err
	}
	run := &replay{Root: r, journal: j, untrusted: true}
	// If the user has edited the new files since, finishing keeps those edits in place.
	if !j.Undoing && slices.ContainsFunc(j.Steps, run.editedSince) && run.forward() == nil {
		if slices.ContainsFunc(j.Steps, func(s step) bool { return s.Old.IsBelow(r.backupsDir()) }) {
			return "finished a command that was interrupted; what it displaced is in " + r.ShowPath(r.backupsDir()), nil
		}
		return "finished a command that was interrupted", nil
	}
	if err := run.undo(); err != nil {
		return "", err
	}
	if run.rescued != "" {
		return "undid a command that was interrupted; files that were written since then are in " + r.ShowPath(run.rescued), nil
	}
	return "undid a command that was interrupted", nil
}

// A replay runs a journal's steps forward or backward, from wherever they stand.
type replay struct {
	*Root
	journal
	// untrusted is set for a journal that was read from the disk. A forged
	// one could plant a symlink in one step and write through it in the next.
	untrusted bool
	rescued   Path // the backup of files that were written after the transaction began
}

func (r *replay) happened(s step) bool {
	if s.Kind == evict {
		return r.Exists(s.Old)
	}
	return !r.Exists(s.New)
}

// editedSince reports whether what s put in place has been written to since.
func (r *replay) editedSince(s step) bool {
	if s.Kind == evict || !r.happened(s) {
		return false
	}
	now, err := r.stamp(s.Path)
	return err == nil && now != "" && now != s.After
}

// forward runs the steps that have not happened yet.
func (r *replay) forward() error {
	for _, s := range r.Steps {
		if r.happened(s) {
			continue
		}
		beforeStep()
		now, err := r.stamp(s.Path)
		if err != nil {
			return err
		}
		if now != s.Before {
			return diag.New(diag.LocalEdits, "%s changed while skillpm was running", r.ShowPath(s.Path)).WithHint("run the command again")
		}
		from, to := s.New, s.Path
		if s.Kind == evict {
			from, to = s.Path, s.Old
		}
		if err := r.move(from, to); err != nil {
			return err
		}
		for dir := s.Path.Dir(); s.PruneTo != "" && dir != s.PruneTo && r.mayChange(dir) && r.removeEmpty(dir); {
			dir = dir.Dir()
		}
	}
	return nil
}

// undo reverses the steps that have happened. Anything that was written to
// their paths since then goes to a backup.
func (r *replay) undo() error {
	r.Undoing = true
	if err := r.writeJournal(r.journal, true); err != nil {
		return err
	}
	var evicts []step
	for _, s := range slices.Backward(r.Steps) {
		if s.Kind == evict {
			evicts = append(evicts, s)
		} else if err := r.undoStep(s); err != nil {
			return err
		}
	}
	for _, dir := range slices.Backward(r.Folders) {
		r.removeEmpty(dir)
	}
	// The old content is about to return. Dropping the other steps from the
	// journal keeps a later recovery from mistaking it for what they put there.
	if err := r.writeJournal(journal{Steps: evicts, Undoing: true}, true); err != nil {
		return err
	}
	for _, s := range evicts {
		if err := r.undoStep(s); err != nil {
			return err
		}
	}
	return nil
}

// undoStep reverses s, unless it never happened or is already undone.
func (r *replay) undoStep(s step) error {
	if !r.happened(s) || s.Kind == swap && !r.Exists(s.Old) {
		return nil
	}
	beforeStep()
	now, err := r.stamp(s.Path)
	if err != nil {
		return err
	}
	switch {
	case now != "" && (now != s.After || s.Kind == evict):
		err = r.rescue(s.Path)
	case now != "" && s.Kind == put:
		err = r.move(s.Path, s.New)
	}
	if err != nil || s.Kind == put {
		return err
	}
	return r.move(s.Old, s.Path)
}

// rescue moves what is at p to a backup.
func (r *replay) rescue(p Path) error {
	if r.rescued == "" {
		r.rescued = r.newBackupDir()
	}
	to := r.inBackup(r.rescued, p)
	for r.Exists(to) {
		to += "~"
	}
	return r.move(p, to)
}

func (r *replay) move(from, to Path) error {
	for _, p := range []Path{from, to} {
		if r.untrusted && r.isBehindSymlink(p) {
			return diag.New(diag.UnsafePath, "%s lies behind a symlink", r.ShowPath(p))
		}
	}
	return r.Root.move(from, to)
}
