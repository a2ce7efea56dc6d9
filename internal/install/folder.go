package install

import (
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A folder is the place of one skill in a directory: what is there, what
// skillpm put there, and what should be there. Status fills it in. The methods
// in this file only reason about it, and do no I/O.
type folder struct {
	Wanted
	dir      *directory
	skill    string
	role     role
	force    bool
	incoming Incoming

	found *fstxn.Snapshot
	disk  map[string]diskFile
	holds occupant // only in an agent's folder

	receipt *version   // nil if it is missing or damaged
	base    *version   // the receipt, or else the legacy record
	known   []*version // every version that skillpm may have put here, base included
	want    *version   // nil if the folder is not wanted, or could not be loaded
	loadErr error      // why want, or its files, could not be loaded

	fingerprint Fingerprint // zero unless the folder is intact

	changes []Change // by path inside the folder
	// ignored holds the added files that the skill's own .gitignore covers,
	// and for each whether git tracks it anyway.
	ignored  map[string]tracking
	caseTwin string // another entry whose name differs only in letter case
}

// A role is what a folder should be.
type role int

const (
	unwanted role = iota
	installed
	linked
	copied
	copiedOwn // a copy of an own skill
)

type tracking int

const (
	untracked tracking = iota + 1
	tracked
)

func (f *folder) name() string     { return path.Join(f.dir.name, f.skill) }
func (f *folder) path() fstxn.Path { return f.dir.path.Join(f.skill) }

// isWanted reports whether the folder should hold the skill's files.
func (f *folder) isWanted() bool { return f.role != unwanted && f.role != linked }

// accepts reports whether an added file is expected there, and so no edit.
func (f *folder) accepts(name string) bool {
	return f.Keep.Match(name) || f.ignored[name] == untracked || skill.IsToolArtifact(name)
}

// edits returns the user's work that stands in the way of the change. Added
// files do so only if the whole folder is to be removed.
func (f *folder) edits() []Change {
	return slices.DeleteFunc(slices.Clone(f.changes), func(c Change) bool {
		return !c.Kind.isUserWork() || c.Kind == Added && f.isWanted() || skill.IsToolArtifact(c.Path)
	})
}

// hasUnexplained reports whether the folder has files of no known version.
func (f *folder) hasUnexplained() bool {
	return slices.ContainsFunc(f.changes, func(c Change) bool { return c.Kind.isUserWork() && (c.Kind != Added || !f.accepts(c.Path)) })
}

// isIntact reports whether every wanted file is there, byte for byte.
func (f *folder) isIntact() bool {
	return f.want != nil && !slices.ContainsFunc(f.changes, func(c Change) bool { return f.want.has(c.Path) })
}

// lockChanges reports whether the command changes the content that the lock pins.
func (f *folder) lockChanges() bool {
	if f.Entry == nil || len(f.Previous) == 0 {
		return f.Entry != nil || len(f.Previous) > 0
	}
	return slices.ContainsFunc(f.Previous, func(e lockfile.Entry) bool { return e.Hash != f.Entry.Hash })
}

// isOtherVersion reports whether skillpm last put another version here than the wanted one.
func (f *folder) isOtherVersion() bool {
	switch {
	case f.base == nil:
		return len(f.Previous) > 0 && f.lockChanges()
	case f.want != nil:
		return f.base.Hash != f.want.Hash
	}
	return f.Entry == nil || f.base.Hash != f.Entry.Hash
}

// isManaged tells a folder of skillpm's, edited or not, from the user's.
func (f *folder) isManaged() bool {
	isLocked := len(f.Previous) > 0
	switch {
	case !f.found.IsDir():
		return false
	case f.base != nil, f.dir.isListed(f.skill) && (isLocked || f.dir.link != "" || f.holds == ourCopy):
		return true
	case !isLocked && (f.Intent == Add || f.want == nil):
		return false
	}
	return len(f.edits()) == 0 && (isLocked || !f.hasUnexplained())
}

// An action is what a plan does with a folder.
type action int

const (
	write          action = iota // make it the wanted version, file by file
	overwrite                    // back up what is there, then write
	remove                       // remove it, with a backup if it holds the user's work
	release                      // leave it to the user
	leave                        // leave it as it is, edits and all
	refuseEdited                 // fail: the user's edits would be lost
	refuseOccupied               // fail: what is there is not skillpm's
)

func (f *folder) decide() action {
	required := f.Intent != Incidental || f.lockChanges()
	if !f.isWanted() {
		switch {
		case f.found.IsEmpty() && f.Intent != Release:
			return remove
		case f.Intent == Release, !f.isManaged():
			return release
		case len(f.edits()) == 0, required && f.force:
			return remove
		case required:
			return refuseEdited
		}
		return leave
	}
	mustChange := required && f.isOtherVersion()
	switch {
	case f.caseTwin != "":
		return refuseOccupied
	case f.found.IsEmpty():
		return write
	case !f.isManaged() && f.force && f.role != copiedOwn:
		return overwrite
	case !f.isManaged():
		return refuseOccupied
	case len(f.edits()) == 0, f.force && (mustChange || f.Intent != Incidental):
		return write
	case mustChange:
		return refuseEdited
	}
	return leave
}

// writes reports whether the folder will hold the wanted version.
func (f *folder) writes() bool {
	a := f.decide()
	return a == write || a == overwrite
}

// stays reports whether the folder will be skillpm's after the plan.
func (f *folder) stays() bool {
	a := f.decide()
	return a != remove && a != release
}

// files returns the skill's files as the plan leaves them. Files that the user
// added are left out, because they may be private.
func (f *folder) files() skill.Files {
	if f.writes() && f.want != nil && f.want.files != nil {
		return f.want.files
	}
	added := map[string]bool{}
	for _, c := range f.changes {
		added[c.Path] = (c.Kind == Added || c.Kind == Exposed) && c.Path != skill.FileName
	}
	return f.diskFiles(slices.DeleteFunc(f.found.Names(), func(name string) bool { return added[name] }))
}

// diskFiles returns those of names that are regular files.
func (f *folder) diskFiles(names []string) skill.Files {
	var files skill.Files
	for _, name := range names {
		if file, ok := f.found.File(name); ok {
			files = append(files, file)
		}
	}
	return files
}

// keepsAdded reports whether an added file stays when the folder is written.
// Even a forced reset keeps what the journal could not name, such as a .git.
func (f *folder) keepsAdded(c Change) bool {
	return c.Kind == Added && (!f.force || f.Intent == Incidental || f.accepts(c.Path) || skill.CheckPath(c.Path) != nil)
}

// userWorkIn lists what may be the user's work at or below dir: edited and
// added files, and dependency folders such as node_modules. Caches are not.
func (f *folder) userWorkIn(dir string) []string {
	names := slices.Clone(f.found.Skipped)
	for _, c := range f.changes {
		if c.Kind.isUserWork() {
			names = append(names, c.Path)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return skill.IsToolCache(name) || !paths.Within(dir, name) })
}

// removeOp removes the file or folder at name, which is "." for all of the
// folder. If that holds any of the user's work, it goes to a backup.
func (f *folder) removeOp(name string) fstxn.Op {
	if len(f.userWorkIn(name)) > 0 {
		return fstxn.BackUp(f.path().Join(name))
	}
	return fstxn.Remove(f.path().Join(name), f.found.Stamp(name))
}

// writeOps returns the ops that make the folder the wanted version. They
// change it file by file, so that everything else in it stays where it is.
func (f *folder) writeOps() []fstxn.Op {
	if !f.found.Exists() {
		return []fstxn.Op{f.incoming.putFolder(f.path(), f.want.files)}
	}
	var ops []fstxn.Op
	var cleared []string // folders that are where a file must go
	for _, c := range f.changes {
		if c.Kind == Missing && slices.Contains(f.found.Dirs, c.Path) {
			ops, cleared = append(ops, f.removeOp(c.Path)), append(cleared, c.Path)
		}
	}
	for _, c := range f.changes {
		if f.keepsAdded(c) || slices.ContainsFunc(cleared, func(dir string) bool { return dir != c.Path && paths.Within(dir, c.Path) }) {
			continue
		}
		p := f.path().Join(c.Path)
		if c.Kind != Missing {
			op := fstxn.Remove(p, f.found.Stamp(c.Path))
			op.Backup = c.Kind.isUserWork() && !skill.IsToolCache(c.Path)
			if !f.want.has(c.Path) {
				op.PruneTo = f.path()
			}
			ops = append(ops, op)
		}
		if f.want.has(c.Path) {
			file, _ := f.want.files.Find(c.Path)
			ops = append(ops, fstxn.PutFile(p, file))
		}
	}
	return ops
}
