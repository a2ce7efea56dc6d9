package install

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/pkg/skill"
)

// BeforeStep, if set, is called before each step of a commit, so that a test
// can kill the process there.
var BeforeStep func()

// A journal is a commit under way. It is written once, before the first
// rename, and removing it is what makes the commit final. Whether a step has
// happened can be seen from its files in the staging folder.
type journal struct {
	Steps   []step   `json:"steps"`   // every evict comes before any other
	Folders []string `json:"folders"` // to be made, outermost first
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

func (d *Disk) stagingDir() string  { return path.Join(d.state, "staging") }
func (d *Disk) journalFile() string { return path.Join(d.stagingDir(), "journal.json") }

func (d *Disk) exists(place string) bool {
	_, err := d.root.Lstat(place)
	return err == nil
}

func (d *Disk) happened(s step) bool {
	if s.Verb == evict {
		return d.exists(s.Old)
	}
	return !d.exists(s.New)
}

func pause() {
	if BeforeStep != nil {
		BeforeStep()
	}
}

// forward takes the steps that have not happened yet.
func (d *Disk) forward(j journal) error {
	for _, s := range j.Steps {
		if d.happened(s) {
			continue
		}
		pause()
		if now, err := d.stamp(s.Place); err != nil {
			return err
		} else if now != s.Before {
			return fail.New(fail.LocalEdits, "%s changed while skillpm was running", s.Place).WithHint("run the command again")
		}
		from, to := s.New, s.Place
		if s.Verb == evict {
			from, to = s.Place, s.Old
		}
		if err := d.move(from, to); err != nil {
			return err
		}
		for dir := path.Dir(s.Place); s.PruneTo != "" && dir != s.PruneTo && dir != "." && d.removeEmpty(dir); {
			dir = path.Dir(dir)
		}
	}
	return nil
}

func (d *Disk) move(from, to string) error {
	err := d.root.Rename(from, to)
	if errors.Is(err, fs.ErrNotExist) {
		if err = d.root.MkdirAll(path.Dir(to), 0o755); err == nil {
			err = d.root.Rename(from, to)
		}
	}
	return err
}

func (d *Disk) removeEmpty(dir string) bool {
	info, err := d.root.Lstat(dir)
	return err == nil && info.IsDir() && d.root.Remove(dir) == nil
}

// back undoes the steps that have happened. Whatever was written since goes
// to a backup, whose place it returns.
func (d *Disk) back(j journal) (backup string, err error) {
	// makeWay clears a place, unless it holds just what the commit put there.
	makeWay := func(place string, ours stamp) error {
		now, err := d.stamp(place)
		if err != nil || now == "" || now == ours {
			return err
		}
		backup = cmp.Or(backup, d.newBackupDir())
		return d.move(place, d.backupPlace(backup, place))
	}
	for _, s := range slices.Backward(j.Steps) {
		if s.Verb == evict || !d.happened(s) || d.swappedBack(s) {
			continue
		}
		pause()
		if err = makeWay(s.Place, s.After); err == nil && s.Verb == swap {
			err = d.move(s.Old, s.Place)
		} else if err == nil && d.exists(s.Place) {
			err = d.move(s.Place, s.New)
		}
		if err != nil {
			return backup, err
		}
	}
	for _, dir := range slices.Backward(j.Folders) {
		d.removeEmpty(dir)
	}
	// From here on, what stands at an evicted place is the old content again.
	j.Steps = slices.DeleteFunc(slices.Clone(j.Steps), func(s step) bool { return s.Verb != evict })
	if err := d.writeJournal(journal{Steps: j.Steps}, true); err != nil {
		return backup, err
	}
	for _, s := range slices.Backward(j.Steps) {
		if d.happened(s) {
			pause()
			if err = makeWay(s.Place, ""); err == nil {
				err = d.move(s.Old, s.Place)
			}
			if err != nil {
				return backup, err
			}
		}
	}
	return backup, nil
}

// newBackupDir returns a place that no backup has yet.
func (d *Disk) newBackupDir() string {
	stem := path.Join(d.state, "backup", time.Now().UTC().Format("20060102T150405Z"))
	dir := stem
	for n := 2; d.exists(dir); n++ {
		dir = stem + "-" + strconv.Itoa(n)
	}
	return dir
}

func (d *Disk) backupPlace(backup, place string) string {
	return path.Join(backup, strings.TrimPrefix(place, d.placeOf(d.dir)+"/"))
}

func (d *Disk) showPlace(place string) string {
	name, _ := filepath.Rel(d.dir, d.abs(place))
	return d.Show(filepath.ToSlash(name))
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
	_ = d.root.RemoveAll(d.stagingDir()) // the next commit tries again
	return nil
}

// Interrupted reports whether a commit was cut short.
func (d *Disk) Interrupted() bool { return d.exists(d.journalFile()) }

// Recover leaves an interrupted commit wholly done or wholly undone, and
// returns a sentence that says which, or "" if there was none. The caller
// holds the lock.
func (d *Disk) Recover() (string, error) {
	if !d.Interrupted() {
		return "", nil
	}
	j, err := d.readJournal()
	if err != nil {
		return "", fail.New(fail.InvalidState, "cannot recover the interrupted command: %w", err).
			WithHint("take what you need from %s, remove that folder, and run `skillpm install`", d.showPlace(d.stagingDir()))
	}
	// If the user has since worked on the new files, finishing keeps that work in place.
	if slices.ContainsFunc(j.Steps, d.editedSince) && !slices.ContainsFunc(j.Steps, d.swappedBack) && d.forward(j) == nil {
		return "finished a command that was interrupted", d.finish()
	}
	backup, err := d.back(j)
	if err != nil {
		return "", fmt.Errorf("cannot undo the interrupted command: %w", err)
	}
	note := "undid a command that was interrupted"
	if backup != "" {
		note += "; what had been written since is in " + d.showPlace(backup)
	}
	return note, d.finish()
}

// editedSince reports whether something that the step put in place is still
// there, and has been written to.
func (d *Disk) editedSince(s step) bool {
	now, err := d.stamp(s.Place)
	return s.Verb != evict && d.happened(s) && err == nil && now != "" && now != s.After
}

// swappedBack reports whether s is a swap that was undone, and so cannot be redone.
func (d *Disk) swappedBack(s step) bool { return s.Verb == swap && !d.exists(s.Old) }

// readJournal trusts nothing: a repository could ship a journal of its own.
func (d *Disk) readJournal() (j journal, err error) {
	data, err := d.read(d.journalFile())
	if err != nil {
		return j, err
	}
	if err := json.Unmarshal(data, &j); err != nil {
		return j, err
	}
	places, private := slices.Clone(j.Folders), []string{}
	for _, s := range j.Steps {
		places = append(places, s.Place)
		if s.Verb != put {
			private = append(private, s.Old)
		}
		if s.Verb != evict {
			private = append(private, s.New)
		}
	}
	for _, place := range slices.Concat(places, private) {
		parent, err := realPath(d.abs(path.Dir(place)), 0)
		if err != nil {
			parent = d.abs(path.Dir(place)) // a file stands where a folder is to be
		}
		abs := filepath.Join(parent, path.Base(place))
		mayMake := slices.Contains(j.Folders, place) && slices.ContainsFunc(d.allowed, func(dir string) bool { return contains(abs, dir) })
		if skill.CheckPath(place) != nil || !d.mayWrite(abs) && !mayMake || slices.Contains(private, place) && !contains(d.abs(d.state), abs) {
			return j, fmt.Errorf("its journal names the unsafe path %q", place)
		}
	}
	return j, nil
}
