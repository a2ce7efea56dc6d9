package install

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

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
		return "", diag.New(diag.Occupied, "cannot use %s: %w", d.Show(name), err).WithHint("move away what is in the way")
	}
	if !d.mayWrite(abs) || paths.Contains(d.abs(d.state), abs) {
		return "", diag.New(diag.UnsafePath, "%s leads to %s, where skillpm will not write", d.Show(name), abs).
			WithHint("replace the symlink with a real folder or file, or change skills.json not to use it")
	}
	return d.placeOf(abs), nil
}

// locate is resolve for a skill's folder or link, which is not followed.
func (d *Disk) locate(name string) (string, error) {
	base := path.Base(name)
	if skill.CheckFolderName(base) != nil {
		return "", diag.New(diag.UnsafePath, "%q cannot be a skill's name", base)
	}
	parent, err := d.resolve(path.Dir(name))
	return path.Join(parent, base), err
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

// nameOf returns the way to place from the project's root.
func (d *Disk) nameOf(place string) string {
	name, _ := paths.Below(d.dir, d.abs(place))
	return name
}

func (d *Disk) showPlace(place string) string { return d.Show(d.nameOf(place)) }

func (d *Disk) exists(place string) bool {
	_, err := d.root.Lstat(place)
	return err == nil
}

// isInProject reports whether the folder at place is this project's, and not
// that of another, around it or inside it.
func (d *Disk) isInProject(place string) bool {
	for ; d.abs(place) != d.dir; place = path.Dir(place) {
		if !paths.Contains(d.dir, d.abs(place)) || d.exists(path.Join(place, manifest.FileName)) {
			return false
		}
	}
	return true
}

// isBelow reports whether the slash-separated path p lies inside dir.
func isBelow(p, dir string) bool { return strings.HasPrefix(p, dir+"/") }

// isBehindLink reports whether a symlink stands for one of place's folders.
func (d *Disk) isBehindLink(place string) bool {
	for dir := path.Dir(place); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(d.abs(dir)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
	}
	return false
}

// isAlias reports whether two places are one, their names differing only in
// what the filesystem ignores.
func (d *Disk) isAlias(a, b string) bool {
	infoA, errA := os.Lstat(d.abs(a))
	infoB, errB := os.Lstat(d.abs(b))
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
