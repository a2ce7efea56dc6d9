package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/skill"
)

// beforeStep, if set, is called before each step of a commit, so that a test
// can kill the process there.
var beforeStep func()

// A journal is a commit under way. It is written before the first rename, and
// removing it is what makes the commit final. Whether a step has happened can
// be seen from its files in the staging folder.
type journal struct {
	Steps   []step   `json:"steps"`   // every evict comes before any other
	Folders []string `json:"folders"` // to be made, outermost first

	Undoing bool `json:"undoing,omitempty"` // it can no longer be finished
}

type verb string

const (
	evict verb = "evict" // rename Place to Old
	put   verb = "put"   // rename New to Place, where nothing is
	swap  verb = "swap"  // rename the file New over the file Place, of which Old is a copy
)

type step struct {
	Verb    verb   `json:"verb"`
	Place   string `json:"place"`
	Old     string `json:"old,omitempty"`
	New     string `json:"new,omitempty"`
	Before  stamp  `json:"before,omitempty"`
	After   stamp  `json:"after,omitempty"`
	PruneTo string `json:"pruneTo,omitempty"` // remove the folders below this that an evict leaves empty
}

func pause() {
	if beforeStep != nil {
		beforeStep()
	}
}

func (d *Disk) writeJournal(j journal, durable bool) error {
	data, err := json.Marshal(j)
	if err != nil {
		return err
	}
	draft := d.journalFile() + ".draft"
	_ = d.root.Remove(draft)
	if err := writeFile(d.root, draft, skill.NewFile("", data, false), 0o644, durable); err != nil {
		return err
	}
	return d.root.Rename(draft, d.journalFile())
}

// finish makes the commit, or its undoing, final.
func (d *Disk) finish() error {
	pause()
	if err := d.root.Remove(d.journalFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	pause()
	_ = d.root.RemoveAll(d.stagingDir()) // the next command tries again
	return nil
}

// readJournal trusts nothing: a repository could ship a journal of its own.
func (d *Disk) readJournal() (journal, error) {
	var j journal
	data, err := d.read(d.journalFile())
	if err != nil {
		return j, err
	}
	if err := json.Unmarshal(data, &j); err != nil {
		return j, err
	}
	for _, s := range j.Steps {
		if !d.isSafe(s) {
			return j, fmt.Errorf("its journal has an unsafe step for %q", s.Place)
		}
	}
	for _, dir := range j.Folders {
		leadsToAllowed := skill.CheckPath(dir) == nil &&
			slices.ContainsFunc(d.allowed, func(allowed string) bool { return paths.Contains(d.abs(dir), allowed) })
		if !d.isPublic(dir) && !leadsToAllowed {
			return j, fmt.Errorf("its journal names the unsafe folder %q", dir)
		}
	}
	return j, nil
}

// isSafe reports whether a commit could have planned s.
func (d *Disk) isSafe(s step) bool {
	isIn := func(place, dir string) bool { return skill.CheckPath(place) == nil && isBelow(place, dir) }
	hasNew := isIn(s.New, d.stagingDir())
	hasOld := isIn(s.Old, d.stagingDir()) || isIn(s.Old, d.backupsDir())
	isComplete := s.Verb == put && hasNew || s.Verb == evict && hasOld || s.Verb == swap && hasNew && hasOld
	return isComplete && (d.isPublic(s.Place) || s.Place == d.stateFile())
}

// isPublic reports whether place may be written, and is no part of StateDir.
func (d *Disk) isPublic(place string) bool {
	isPrivate := isBelow(skill.Fold(place)+"/", skill.Fold(d.state)) || isBelow(d.state, place)
	return skill.CheckPath(place) == nil && d.mayWrite(d.abs(place)) && !isPrivate
}
