package fstxn

import (
	"io/fs"

	"github.com/skillpm/skillpm/pkg/skill"
)

// An Op is one change in a transaction. All removals happen before anything
// is put in place, so one path may have both.
type Op struct {
	Path Path
	// Backup moves what the op removes or replaces to BackupDir.
	Backup bool
	// PruneTo, if set, also removes the folders that a removal leaves empty,
	// up to but not including this one.
	PruneTo Path

	kind   stepKind
	before Stamp // what must be at Path when the op runs

	// The new content is one of these.
	folder skill.Files
	file   skill.File
	link   string
	// A new folder also gets these paths of the folder from.
	carried []string
	from    Path

	// These describe the file that a swap replaces.
	mode     fs.FileMode
	previous []byte
}

// Remove deletes what is at p, provided that it still has the given stamp.
func Remove(p Path, stamp Stamp) Op { return Op{Path: p, kind: evict, before: stamp} }

// BackUp moves whatever is at p to BackupDir.
func BackUp(p Path) Op { return Op{Path: p, kind: evict, Backup: true} }

// PutFile creates a file at p, where there must be nothing.
func PutFile(p Path, file skill.File) Op { return Op{Path: p, kind: put, file: file} }

// PutFolder creates a folder of files at p, where there must be nothing.
func PutFolder(p Path, files skill.Files) Op { return Op{Path: p, kind: put, folder: files} }

// PutFolderFrom is PutFolder for a folder that also gets exact copies of the
// named paths in the folder from. The name "." stands for all of it.
func PutFolderFrom(p Path, files skill.Files, from Path, names []string) Op {
	return Op{Path: p, kind: put, folder: append(skill.Files{}, files...), from: from, carried: names}
}

// PutLink creates a symlink to a folder at p, where there must be nothing.
func PutLink(p Path, target string) Op { return Op{Path: p, kind: put, link: target} }

// IsRemoval reports whether the op leaves nothing at its path.
func (op Op) IsRemoval() bool { return op.kind == evict }
