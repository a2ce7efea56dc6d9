package install

import (
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
)

// Interrupted reports whether a commit was cut short.
func (d *Disk) Interrupted() bool { return d.exists(d.journalFile()) }

// Recover leaves an interrupted commit wholly done or wholly undone, and
// returns a sentence that says which, or "" if there was none. The caller
// holds the lock.
func (d *Disk) Recover() (string, error) {
	if !d.exists(d.stagingDir()) {
		return "", nil
	}
	if !d.Interrupted() {
		_ = d.root.RemoveAll(d.stagingDir()) // if it stays, a commit will say so
		return "", nil
	}
	note, err := d.replayJournal()
	if err != nil {
		return "", diag.New(diag.InvalidState, "cannot recover the interrupted command: %w", err).
			WithHint("try again, or take what you need from %s, remove that folder, and run `skillpm install`", d.showPlace(d.stagingDir()))
	}
	return note, d.finish()
}

func (d *Disk) replayJournal() (string, error) {
	j, err := d.readJournal()
	if err != nil {
		return "", err
	}
	r := &replay{Disk: d, journal: j, wary: true}
	// If the user has since worked on the new files, finishing keeps that work in place.
	if !j.Undoing && slices.ContainsFunc(j.Steps, r.editedSince) && r.forward() == nil {
		return "finished a command that was interrupted" + r.mentionBackup(), nil
	}
	if err := r.back(); err != nil {
		return "", err
	}
	if r.rescued != "" {
		return "undid a command that was interrupted; what had been written since is in " + d.showPlace(r.rescued), nil
	}
	return "undid a command that was interrupted", nil
}

// editedSince reports whether something that the step put in place is still
// there, and has been written to.
func (r *replay) editedSince(s step) bool {
	if s.Verb == evict || !r.happened(s) {
		return false
	}
	now, err := r.stamp(s.Place)
	return err == nil && now != "" && now != s.After
}

// mentionBackup says what the interrupted command would have said of its backup.
func (r *replay) mentionBackup() string {
	if !slices.ContainsFunc(r.Steps, func(s step) bool { return isBelow(s.Old, r.backupsDir()) }) {
		return ""
	}
	return "; what it displaced is in " + r.showPlace(r.backupsDir())
}
