// Package fstxn changes a project's files in transactions.
//
// [Root.Commit] writes all new content to a staging folder, writes a journal,
// and then only renames. After a crash at any point, [Root.Recover] finishes
// the transaction or undoes it. All writes go through an [os.Root].
//
// The package uses two kinds of path. A name is a slash-separated string
// relative to the project, as the user knows it, and may pass through
// symlinks. A [Path] is where a name really leads.
package fstxn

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
	"github.com/skillpm/skillpm/pkg/skill"
)

// StateDir is the folder for what belongs to one checkout: the state file, the
// staging folder and backups. Git ignores it.
const StateDir = ".skillpm"

// BackupDir is the name of the folder that backups go to.
const BackupDir = StateDir + "/backup"

// A Path is a slash-separated path inside a Root, with no symlink among its folders.
type Path string

// Join returns the path rel below p.
func (p Path) Join(rel string) Path { return Path(path.Join(string(p), rel)) }

// Dir returns the folder that holds p.
func (p Path) Dir() Path { return Path(path.Dir(string(p))) }

// Base returns the last element of p.
func (p Path) Base() string { return path.Base(string(p)) }

// IsBelow reports whether p lies inside the folder dir.
func (p Path) IsBelow(dir Path) bool { return p != dir && paths.Within(string(dir), string(p)) }

// A Root is a project's folder, and any other folders that it may write to.
type Root struct {
	dir      string   // absolute, with no symlink in it
	writable []string // dir, then the others
	fs       *os.Root // the nearest folder that holds all of writable
	state    Path     // of StateDir
	hasModes func() bool
}

// Open opens the project at dir. Writes are confined to it and to the other
// folders or files given, which need not exist.
func Open(dir string, others ...string) (*Root, error) {
	dir, err := paths.Resolve(dir)
	if err != nil {
		return nil, err
	}
	r := &Root{dir: dir, writable: []string{dir}}
	for _, other := range others {
		// A path that cannot be resolved is an error only when it is used.
		if resolved, err := paths.Resolve(other); err == nil {
			r.writable = append(r.writable, resolved)
		}
	}
	if r.fs, err = os.OpenRoot(commonAncestor(r.writable)); err != nil {
		return nil, err
	}
	r.state = r.Project().Join(StateDir)
	r.hasModes = sync.OnceValue(r.probeModes)
	if err := r.checkStateDir(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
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

// checkStateDir refuses symlinks in StateDir. A repository could ship one to
// redirect skillpm's writes.
func (r *Root) checkStateDir() error {
	for _, p := range []Path{r.state, r.stagingDir(), r.backupsDir(), r.DevPath(), r.stateFile()} {
		want, kind := fs.ModeDir, "folder"
		if p == r.stateFile() {
			want, kind = 0, "file"
		}
		if info, err := r.fs.Lstat(string(p)); err == nil && info.Mode().Type() != want {
			return diag.New(diag.UnsafePath, "%s is not a plain %s", r.ShowPath(p), kind).WithHint("move it away, and skillpm will create it again")
		}
	}
	return nil
}

// makeStateDir creates StateDir, with a .gitignore that covers all of it.
func (r *Root) makeStateDir() error {
	ignore := string(r.state.Join(".gitignore"))
	if info, err := r.fs.Lstat(ignore); err == nil && info.Size() > 0 {
		return nil
	}
	if err := r.fs.MkdirAll(string(r.state), 0o755); err != nil {
		return err
	}
	return r.fs.WriteFile(ignore, []byte("*\n"), 0o644)
}

func (r *Root) stateFile() Path   { return r.state.Join("state.json") }
func (r *Root) backupsDir() Path  { return r.state.Join("backup") }
func (r *Root) stagingDir() Path  { return r.state.Join("staging") }
func (r *Root) journalFile() Path { return r.stagingDir().Join("journal.json") }

// Close releases the folder.
func (r *Root) Close() error { return r.fs.Close() }

// Dir returns the absolute path of the project's folder, with no symlink in it.
func (r *Root) Dir() string { return r.dir }

// Project returns the Path of the project's folder.
func (r *Root) Project() Path { return r.pathOf(r.dir) }

func (r *Root) pathOf(abs string) Path {
	rel, _ := filepath.Rel(r.fs.Name(), abs)
	return Path(filepath.ToSlash(rel))
}

// Abs returns p as an absolute path of the OS.
func (r *Root) Abs(p Path) string { return filepath.Join(r.fs.Name(), string(p)) }

// Name returns p relative to the project.
func (r *Root) Name(p Path) string {
	name, _ := paths.Below(r.dir, r.Abs(p))
	return name
}

// Show returns name as messages print it. That is an absolute path if the Root
// reaches outside the project, as it does for personal skills.
func (r *Root) Show(name string) string {
	if len(r.writable) > 1 {
		return filepath.Join(r.dir, name)
	}
	return name
}

// ShowPath is Show for a Path.
func (r *Root) ShowPath(p Path) string { return r.Show(r.Name(p)) }

// Resolve follows every symlink in name. It refuses a name that leads out of
// the Root, into .git or into StateDir.
func (r *Root) Resolve(name string) (Path, error) {
	abs, err := paths.Resolve(filepath.Join(r.dir, name))
	if err != nil {
		return "", diag.New(diag.Occupied, "cannot use %s: %w", r.Show(name), err).WithHint("move away what is in the way")
	}
	if !r.mayWrite(abs) || paths.Contains(r.Abs(r.state), abs) {
		return "", diag.New(diag.UnsafePath, "%s leads to %s, where skillpm will not write", r.Show(name), abs).
			WithHint("replace the symlink with a real folder or file, or change skills.json not to use it")
	}
	return r.pathOf(abs), nil
}

func (r *Root) mayWrite(abs string) bool {
	return slices.ContainsFunc(r.writable, func(folder string) bool {
		rel, err := filepath.Rel(folder, abs)
		return err == nil && (rel == "." || skill.CheckPath(filepath.ToSlash(rel)) == nil)
	})
}

// Exists reports whether anything is at p, even a dangling symlink.
func (r *Root) Exists(p Path) bool {
	_, err := r.fs.Lstat(string(p))
	return err == nil
}

// ReadDir lists the folder at p. A folder that does not exist is empty.
func (r *Root) ReadDir(p Path) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(r.Abs(p))
	// Windows gives the same error for a file as for a path that does not exist.
	switch isMissing := errors.Is(err, fs.ErrNotExist); {
	case isMissing && !r.Exists(p):
		return nil, nil
	case isMissing, errors.Is(err, syscall.ENOTDIR):
		return nil, diag.New(diag.Occupied, "%s is a file, and a folder must go there", r.ShowPath(p)).WithHint("move it away")
	}
	return entries, err
}
