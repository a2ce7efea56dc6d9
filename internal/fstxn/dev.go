package fstxn

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/skillpm/skillpm/pkg/skill"
)

// DevDir is the name of the folder that records working copies. It holds a
// symlink for each, named after its skill, so it is also a folder of skills.
const DevDir = StateDir + "/dev"

// DevPath returns the Path of DevDir.
func (r *Root) DevPath() Path { return r.Project().Join(DevDir) }

// DevCopies returns the absolute path of each recorded working copy, by skill.
func (r *Root) DevCopies() map[string]string {
	copies := map[string]string{}
	entries, _ := os.ReadDir(r.Abs(r.DevPath())) // there is usually no such folder
	for _, e := range entries {
		target, err := r.fs.Readlink(string(r.DevPath().Join(e.Name())))
		if err != nil || skill.CheckFolderName(e.Name()) != nil {
			continue
		}
		if !filepath.IsAbs(target) { // skillpm did not write it, but agents would follow it
			target = filepath.Join(r.Abs(r.DevPath()), target)
		}
		copies[e.Name()] = target
	}
	return copies
}

// SetDevCopies makes copies the only records. It changes each in one step, and
// never follows one.
func (r *Root) SetDevCopies(copies map[string]string) error {
	dir, recorded := r.DevPath(), r.DevCopies()
	for name, target := range copies {
		if recorded[name] == target {
			continue
		}
		if err := cmp.Or(r.makeStateDir(), r.fs.MkdirAll(string(dir), 0o755)); err != nil {
			return err
		}
		next := r.probePath()
		if err := symlink(r.fs, target, next); err != nil {
			return err
		}
		if err := r.fs.Rename(next, string(dir.Join(name))); err != nil {
			return cmp.Or(err, r.fs.Remove(next))
		}
	}
	for name := range recorded {
		if copies[name] == "" {
			if err := r.fs.Remove(string(dir.Join(name))); err != nil {
				return err
			}
		}
	}
	if len(copies) == 0 && len(recorded) > 0 {
		_ = r.fs.Remove(string(dir)) // it stays if the user put something in it
	}
	return nil
}
