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
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/pkg/skill"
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
// other folders given, which need not exist.
func OpenDisk(dir string, others ...string) (*Disk, error) {
	d := &Disk{}
	for _, folder := range append([]string{dir}, others...) {
		resolved, err := realPath(folder, 0)
		if err == nil {
			d.allowed = append(d.allowed, resolved)
		} else if folder == dir {
			return nil, err
		}
	}
	d.dir = d.allowed[0]
	top := d.dir
	for _, folder := range d.allowed {
		for _, err := os.Stat(top); (err != nil || !contains(top, folder)) && top != filepath.Dir(top); _, err = os.Stat(top) {
			top = filepath.Dir(top)
		}
	}
	var err error
	if d.root, err = os.OpenRoot(top); err != nil {
		return nil, err
	}
	d.state = d.placeOf(filepath.Join(d.dir, StateDir))
	d.hasModes = sync.OnceValue(d.probeModes)
	if info, err := d.root.Lstat(d.state); err == nil && !info.IsDir() {
		d.root.Close()
		return nil, fail.New(fail.UnsafePath, "%s is not a plain folder", d.Show(StateDir)).WithHint("remove it; skillpm will make it anew")
	}
	return d, nil
}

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

func contains(dir, inner string) bool {
	rel, err := filepath.Rel(dir, inner)
	return err == nil && filepath.IsLocal(rel)
}

func (d *Disk) placeOf(abs string) string {
	rel, _ := filepath.Rel(d.root.Name(), abs)
	return filepath.ToSlash(rel)
}

func (d *Disk) abs(place string) string { return filepath.Join(d.root.Name(), place) }

// resolve follows every symlink in name, and refuses a place that skillpm has
// no business writing to.
func (d *Disk) resolve(name string) (string, error) {
	abs, err := realPath(filepath.Join(d.dir, name), 0)
	if err != nil {
		return "", fail.New(fail.Occupied, "cannot use %s: %w", d.Show(name), err).WithHint("move away what is in the way")
	}
	if !d.mayWrite(abs) || contains(d.abs(d.state), abs) {
		return "", fail.New(fail.UnsafePath, "%s leads to %s, where skillpm will not write", d.Show(name), abs).
			WithHint("replace the symlink with a real folder or file, or change skills.json not to use it")
	}
	return d.placeOf(abs), nil
}

// locate is resolve for a name that may itself be a symlink.
func (d *Disk) locate(name string) (string, error) {
	parent, err := d.resolve(path.Dir(name))
	if base := path.Base(name); err == nil && skill.CheckFolderName(base) != nil {
		err = fail.New(fail.UnsafePath, "%q cannot be a skill's name", base)
	}
	return path.Join(parent, path.Base(name)), err
}

func (d *Disk) mayWrite(abs string) bool {
	for _, folder := range d.allowed {
		if rel, err := filepath.Rel(folder, abs); err == nil && (rel == "." || skill.CheckPath(filepath.ToSlash(rel)) == nil) {
			return true
		}
	}
	return false
}

// realPath is filepath.EvalSymlinks for a path whose end may not exist yet.
func realPath(p string, hops int) (string, error) {
	resolved, err := filepath.EvalSymlinks(p)
	if !errors.Is(err, fs.ErrNotExist) || p == filepath.Dir(p) || hops > 40 {
		return resolved, err
	}
	parent, err := realPath(filepath.Dir(p), hops)
	if err != nil {
		return "", err
	}
	p = filepath.Join(parent, filepath.Base(p))
	target, notLink := os.Readlink(p)
	switch {
	case notLink == nil && filepath.IsAbs(target):
		return realPath(target, hops+1)
	case notLink == nil:
		return realPath(filepath.Join(parent, target), hops+1)
	}
	return p, nil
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
	if info, err := d.root.Stat(place); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > maxTextSize {
		return nil, fail.New(fail.Occupied, "%s is not a regular file of a sensible size", place).WithHint("move it away")
	}
	return d.root.ReadFile(place)
}

// Lock takes the project's OS lock, which a killed process gives up by
// itself. Readers share it. If it must wait, it calls waiting first.
func (d *Disk) Lock(ctx context.Context, exclusive bool, waiting func()) (unlock func(), err error) {
	if exclusive {
		if err := d.root.MkdirAll(d.placeOf(d.dir), 0o755); err != nil {
			return nil, err
		}
	} else if _, err := os.Stat(d.dir); errors.Is(err, fs.ErrNotExist) {
		return func() {}, nil
	}
	// Locking the folder itself leaves no trace, and works where nothing can be written.
	lock := flock.New(d.dir, flock.SetFlag(os.O_RDONLY))
	if runtime.GOOS == "windows" {
		if err := d.makeStateDir(); err != nil {
			return nil, err
		}
		lock = flock.New(filepath.Join(d.dir, StateDir, "lock"))
	}
	try, wait := lock.TryRLock, lock.TryRLockContext
	if exclusive {
		try, wait = lock.TryLock, lock.TryLockContext
	}
	locked, err := try()
	if err == nil && !locked {
		waiting()
		_, err = wait(ctx, 15*time.Millisecond)
	}
	return func() { _ = lock.Unlock() }, err
}

func (d *Disk) makeStateDir() error {
	ignore := path.Join(d.state, ".gitignore")
	if info, err := d.root.Lstat(ignore); err == nil && info.Size() > 0 {
		return nil
	}
	if err := d.root.MkdirAll(d.state, 0o755); err != nil {
		return err
	}
	return d.root.WriteFile(ignore, []byte("*\n"), 0o644)
}

// HasModes reports whether the filesystem keeps executable bits. The answer
// takes a moment's write, so ask only when a mode looks wrong.
func (d *Disk) HasModes() bool { return d.hasModes() }

func (d *Disk) probeModes() bool {
	if runtime.GOOS == "windows" {
		return false
	}
	probe := d.probePlace()
	f, err := d.root.OpenFile(probe, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	if err != nil {
		return true
	}
	defer func() { _ = errors.Join(f.Close(), d.root.Remove(probe)) }()
	plain, _ := f.Stat()
	_ = f.Chmod(0o755)
	marked, _ := f.Stat()
	return plain != nil && marked != nil && !isExecutable(plain) && isExecutable(marked)
}

// probePlace returns an unused place in the project.
func (d *Disk) probePlace() string {
	name := ".probe-" + rand.Text()
	if _, err := d.root.Lstat(d.state); err == nil {
		return path.Join(d.state, name)
	}
	return d.state + name
}

func isExecutable(info fs.FileInfo) bool { return info.Mode()&0o100 != 0 }
