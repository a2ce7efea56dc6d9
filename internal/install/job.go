package install

import (
	"path"
	"slices"

	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A folderJob brings one folder, a managed skill or a copy of a skill, from
// what is there to what is wanted.
type folderJob struct {
	Spec
	name, place string
	hash        string   // of what is wanted; "" if the folder is to go
	executables []string // of what is wanted, sorted
	record      record   // from the state, if it exists
	listed      bool     // .gitattributes names it as managed
	isCopy      bool
	sourceMoves bool   // a copy of a skill that is being replaced
	isOwnCopy   bool   // a copy of an own skill, whose line ends git may convert
	namesake    string // another's folder whose name differs only in letter case

	found   *scan
	intact  bool        // found has every wanted file, exactly
	content skill.Files // what is wanted, once it is needed
	target  record      // of content
	earlier []record    // other content that is known to be skillpm's

	diffs   []Edit // by path in the folder
	matches int    // files that are known to be skillpm's

	outcome    Outcome
	obstacle   obstacle
	remembered record // for the next state, if it exists
}

func (j *folderJob) isWanted() bool { return j.hash != "" }

func (j *folderJob) wantsExecutable(name string) bool {
	_, ok := slices.BinarySearch(j.executables, name)
	return ok
}

// learn notes that files, whose hash that is, are skillpm's.
func (j *folderJob) learn(hash string, files skill.Files) error {
	r, err := recordOf(hash, files)
	j.earlier = append(j.earlier, r)
	return err
}

// edits returns the user's work that stands against changing the folder.
func (j *folderJob) edits() []Edit {
	return slices.DeleteFunc(slices.Clone(j.diffs), func(e Edit) bool {
		mayStay := e.Kind == Added && j.isWanted()
		return !e.Kind.isUsers() || mayStay || skill.IsToolArtifact(e.Path)
	})
}

func (j *folderJob) has(kind EditKind) bool {
	return slices.ContainsFunc(j.diffs, func(e Edit) bool { return e.Kind == kind })
}

// hasUnexplained reports whether any file is not yet known to be skillpm's.
func (j *folderJob) hasUnexplained() bool {
	return slices.ContainsFunc(j.diffs, func(e Edit) bool { return e.Kind.isUsers() })
}

// otherVersions returns the lock's earlier entries that could explain files
// which nothing else has.
func (j *folderJob) otherVersions() []lockfile.Entry {
	if j.intact || !j.hasUnexplained() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(j.Before), func(e lockfile.Entry) bool { return e.Hash == j.hash || e.Hash == j.record.Hash })
}

// report returns edits with their paths as the user knows them, less the
// added files that keep covers.
func (j *folderJob) report(d *Disk, edits []Edit, keep manifest.Globs) []Edit {
	var shown []Edit
	for _, e := range edits {
		if e.Kind != Added || !keep.Match(e.Path) {
			shown = append(shown, Edit{e.Kind, d.Show(path.Join(j.name, e.Path))})
		}
	}
	return shown
}

// isOtherVersion reports whether what was last put in the folder, by skillpm
// or by git, may be another version than the wanted one.
func (j *folderJob) isOtherVersion() bool {
	return j.record.exists() && j.record.Hash != j.hash || j.has(Stale) || j.lockMoves()
}

func (j *folderJob) lockMoves() bool {
	return j.sourceMoves || slices.ContainsFunc(j.Before, func(e lockfile.Entry) bool { return e.Hash != j.hash })
}
