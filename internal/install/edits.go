package install

import (
	"slices"

	"github.com/skillpm/skillpm/internal/lineends"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// InstalledEntry returns the version that skillpm last put in a skill's
// folder, if that is not the locked one. The lock moves ahead of the files
// after `skillpm lock` or a pull. The entry may have no source.
func (t *Tree) InstalledEntry(name string) (lockfile.Entry, bool) {
	f := t.skills.folder(name)
	if f == nil || f.base == nil || f.base.Hash == "" || f.isIntact() || !f.isOtherVersion() {
		return lockfile.Entry{}, false
	}
	return f.base.entry(), true
}

// Edits is what the user has done to an installed skill.
type Edits struct {
	// Edited is the installed version with the user's changes to its files.
	// Changed modes and line ends are not edits, and deleted files are still in it.
	Edited  skill.Files
	Added   skill.Files // without those that the skill writes for itself
	Deleted []string
}

// Edits compares a skill's folder with the version that was installed there.
func (t *Tree) Edits(name string, installed skill.Files) (Edits, error) {
	original := t.skills.folder(name)
	f := &folder{Wanted: Wanted{Keep: original.Keep}, found: original.found, disk: original.disk, changes: original.changes, ignored: original.ignored}
	var err error
	if f.want, err = f.versionOfContent(lockfile.Entry{}, installed); err == nil {
		err = t.compare(f)
	}
	if err != nil {
		return Edits{}, err
	}
	edits := Edits{Edited: installed}
	for _, c := range f.changes {
		now, isFile := f.found.File(c.Path)
		switch {
		case c.Kind == Missing:
			edits.Deleted = append(edits.Deleted, c.Path)
		case !isFile || skill.IsToolArtifact(c.Path):
		case c.Kind == InTheWay, c.Kind == Added && !f.accepts(c.Path):
			edits.Added = append(edits.Added, now)
		case c.Kind == Modified:
			was, _ := installed.Find(c.Path)
			if now, err = withFormOf(was, now); err != nil {
				return Edits{}, err
			}
			edits.Edited = edits.Edited.With(now)
		}
	}
	return edits, nil
}

// withFormOf returns the edited file with the original's mode and line ends.
func withFormOf(original, edited skill.File) (skill.File, error) {
	was, err := original.Bytes()
	if err != nil {
		return edited, err
	}
	now, err := edited.Bytes()
	return skill.NewFile(original.Path, lineends.Like(was, now), original.Executable), err
}

// HasEdits reports whether files, given as the content of the named skill, hold
// any work of the user's. They may come from the disk or from git's index.
func (t *Tree) HasEdits(name string, files skill.Files) (bool, error) {
	original := t.skills.folder(name)
	f := &folder{Wanted: original.Wanted, ignored: original.ignored}
	known := slices.Clip(original.known)
	if original.want != nil {
		known = append(known, original.want)
	}
	disk := map[string]diskFile{}
	for _, file := range files {
		var onDisk diskFile
		if err := onDisk.hash(file, known); err != nil {
			return false, err
		}
		disk[file.Path] = onDisk
	}
	f.changes = compare(disk, known, nil)
	return f.hasUnexplained(), nil
}
