// Package install makes a project's files match its lock without losing
// anything that the user wrote.
//
// A [Plan] compares what is wanted with what is there, and only reads. Its
// Commit stages every new file under .skillpm, writes a journal, and then
// does nothing but rename, so that [Disk.Recover] can finish or undo it from
// any point.
//
// A name is a slash-separated path from the project's root, as the user knows
// it. A place is where that name really is, with symlinks resolved, as a path
// in the os.Root through which all writes go.
package install

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
)

// StateDir is the project's folder for what is local to one checkout.
const StateDir = ".skillpm"

// A Disk is a project's folder.
type Disk struct {
	dir     string   // absolute, with no symlink in it
	allowed []string // dir, and any other folders that may be written
	root    *os.Root
	state   string // the place of StateDir

	hasModes func() bool
}

// OpenDisk opens the project at dir. Writes are confined to it and to the
// other folders or files given, which need not exist.
func OpenDisk(dir string, others ...string) (*Disk, error) {
	dir, err := realPath(dir, 0)
	if err != nil {
		return nil, err
	}
	d := &Disk{dir: dir, allowed: []string{dir}}
	for _, folder := range others {
		// One that cannot be resolved is an error only if it is used.
		if resolved, err := realPath(folder, 0); err == nil {
			d.allowed = append(d.allowed, resolved)
		}
	}
	if d.root, err = os.OpenRoot(commonAncestor(d.allowed)); err != nil {
		return nil, err
	}
	d.state = d.placeOf(filepath.Join(d.dir, StateDir))
	d.hasModes = sync.OnceValue(d.probeModes)
	if err := d.checkStateDir(); err != nil {
		d.root.Close()
		return nil, err
	}
	return d, nil
}

// commonAncestor returns the nearest folder that exists and holds all of folders.
func commonAncestor(folders []string) string {
	top := folders[0]
	for ; top != filepath.Dir(top); top = filepath.Dir(top) {
		isOutside := func(folder string) bool { return !paths.Contains(top, folder) }
		if _, err := os.Stat(top); err == nil && !slices.ContainsFunc(folders, isOutside) {
			break
		}
	}
	return top
}

// checkStateDir refuses a symlink among skillpm's own files, which a
// repository could ship to steer where they are written.
func (d *Disk) checkStateDir() error {
	for _, place := range []string{d.state, d.stagingDir(), d.backupsDir(), d.stateFile()} {
		want, kind := fs.ModeDir, "folder"
		if place == d.stateFile() {
			want, kind = 0, "file"
		}
		if info, err := d.root.Lstat(place); err == nil && info.Mode().Type() != want {
			return diag.New(diag.UnsafePath, "%s is not a plain %s", d.showPlace(place), kind).WithHint("move it away; skillpm will make it anew")
		}
	}
	return nil
}

func (d *Disk) stateFile() string   { return path.Join(d.state, "state.json") }
func (d *Disk) backupsDir() string  { return path.Join(d.state, "backup") }
func (d *Disk) stagingDir() string  { return path.Join(d.state, "staging") }
func (d *Disk) journalFile() string { return path.Join(d.stagingDir(), "journal.json") }

// Close releases the folder.
func (d *Disk) Close() error { return d.root.Close() }

// Dir returns the project's root, with no symlink in it.
func (d *Disk) Dir() string { return d.dir }

// Show returns name as messages give it: absolute, if writes may leave the
// project.
func (d *Disk) Show(name string) string {
	if len(d.allowed) > 1 {
		return filepath.Join(d.dir, name)
	}
	return name
}

// maxTextSize bounds the manifest, the lock and the other files read whole.
const maxTextSize = 256 << 20

// ReadFile reads a file of the project, through symlinks that stay inside it.
func (d *Disk) ReadFile(name string) ([]byte, error) {
	place, err := d.resolve(name)
	if err != nil {
		return nil, err
	}
	return d.read(place)
}

func (d *Disk) read(place string) ([]byte, error) {
	info, err := d.root.Stat(place)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxTextSize {
		return nil, diag.New(diag.Occupied, "%s is not a regular file of a sensible size", d.showPlace(place)).WithHint("move it away")
	}
	return d.root.ReadFile(place)
}

// readDir takes a folder that is not there for an empty one.
func (d *Disk) readDir(place string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(d.abs(place))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, diag.New(diag.Occupied, "%s is a file, and a folder must go there", d.showPlace(place)).WithHint("move it away")
	}
	return entries, err
}
