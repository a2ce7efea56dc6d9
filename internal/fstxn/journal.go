package fstxn

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/skill"
)

// beforeStep is called before each step of a commit or a recovery. Tests
// replace it to kill the process there.
var beforeStep = func() {}

// A journal records a transaction in progress. It is written before the first
// rename, and removing it makes the transaction final. The files in the
// staging folder show which of its steps have happened.
type journal struct {
	Steps   []step `json:"steps"`             // every evict comes before the other steps
	Folders []Path `json:"folders"`           // those that the steps create, outermost first
	Undoing bool   `json:"undoing,omitempty"` // the transaction can no longer be finished
}

type stepKind string

const (
	evict stepKind = "evict" // rename Path to Old
	put   stepKind = "put"   // rename New to Path, where there is nothing
	swap  stepKind = "swap"  // rename the file New over the file Path, of which Old is a copy
)

type step struct {
	Kind    stepKind `json:"verb"`
	Path    Path     `json:"place"`
	Old     Path     `json:"old,omitempty"`
	New     Path     `json:"new,omitempty"`
	Before  Stamp    `json:"before,omitempty"`
	After   Stamp    `json:"after,omitempty"`
	PruneTo Path     `json:"pruneTo,omitempty"`
}

func (r *Root) writeJournal(j journal, sync bool) error {
	data, err := json.Marshal(j)
	if err != nil {
		return err
	}
	draft := string(r.journalFile()) + ".draft"
	_ = r.fs.Remove(draft)
	if err := writeFile(r.fs, draft, skill.NewFile("", data, false), 0o644, sync); err != nil {
		return err
	}
	return r.fs.Rename(draft, string(r.journalFile()))
}

// removeJournal makes the transaction, or its undoing, final.
func (r *Root) removeJournal() error {
	beforeStep()
	if err := r.fs.Remove(string(r.journalFile())); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	beforeStep()
	_ = r.fs.RemoveAll(string(r.stagingDir())) // the next command tries again
	return nil
}

// readJournal validates every path, because a repository could ship a journal.
func (r *Root) readJournal() (journal, error) {
	var j journal
	file, err := r.read(r.journalFile())
	if err != nil {
		return j, err
	}
	if err := json.Unmarshal(file.Data, &j); err != nil {
		return j, err
	}
	for _, s := range j.Steps {
		if !r.isSafe(s) {
			return j, fmt.Errorf("its journal has an unsafe step for %q", s.Path)
		}
	}
	for _, dir := range j.Folders {
		holdsWritable := skill.CheckPath(string(dir)) == nil &&
			slices.ContainsFunc(r.writable, func(writable string) bool { return paths.Contains(r.Abs(dir), writable) })
		if !r.mayChange(dir) && !holdsWritable {
			return j, fmt.Errorf("its journal names the unsafe folder %q", dir)
		}
	}
	return j, nil
}

// isSafe reports whether Commit could have written s.
func (r *Root) isSafe(s step) bool {
	isIn := func(p, dir Path) bool { return skill.CheckPath(string(p)) == nil && p.IsBelow(dir) }
	hasNew := isIn(s.New, r.stagingDir())
	hasOld := isIn(s.Old, r.stagingDir()) || isIn(s.Old, r.backupsDir())
	isComplete := s.Kind == put && hasNew || s.Kind == evict && hasOld || s.Kind == swap && hasNew && hasOld
	return isComplete && (r.mayChange(s.Path) || s.Path == r.stateFile())
}

// mayChange reports whether p is writable and does not overlap StateDir.
func (r *Root) mayChange(p Path) bool {
	overlapsState := paths.Within(skill.Fold(string(r.state)), skill.Fold(string(p))) || r.state.IsBelow(p)
	return skill.CheckPath(string(p)) == nil && r.mayWrite(r.Abs(p)) && !overlapsState
}
