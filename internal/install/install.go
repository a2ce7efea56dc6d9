// Package install makes a project's files match its lock, without losing
// anything that the user wrote.
//
// [Status] reads the disk and loads the content that is needed. [Tree.Plan]
// decides what to change, and does no I/O. [Plan.Commit] makes the changes in
// one transaction. Commands that only report, such as verify, stop after Plan.
//
// # Ownership
//
// Beside each folder that it fills, skillpm writes a receipt that lists the
// files it put there. Git commits or ignores the receipt along with the folder,
// so it is still right after a clone, a pull or a branch switch. Each file on
// disk is compared with the receipt and with the wanted version:
//
//	The file on disk                    Result
//	is the wanted one                   keep it; restore its mode or line ends
//	is missing                          write it
//	is the receipt's                    replace it, or remove it if it is not wanted
//	is in neither version               the user added it: keep it
//	differs from both                   the user edited it
//
// A skill with an edit is left whole. If the command has to replace or remove
// that skill, the edit is a conflict, unless Force moves it to a backup.
//
// A file is also skillpm's if it equals the version in the previous lock, in
// the receipt that git's index holds, or upstream before a patch. A folder with
// no receipt is the user's, unless legacy.go says otherwise or it holds nothing
// but files of the locked version.
package install

import (
	"context"

	"github.com/skillpm/skillpm/internal/guide"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Layout says where a project keeps its skills. Its paths are relative to the project.
type Layout struct {
	Dir    string // the skills folder
	Agents []Agent
	Into   []string // files that hold the index in a marked block
	Vendor bool     // whether installed skills are committed
	// Personal is set for the user's own skills (-g), which no team sees.
	Personal bool
}

// An Agent is a folder in which an agent looks for skills.
type Agent struct {
	Folder string
	Link   manifest.LinkMode
	// OnRequest is set if the folder gets only the skills whose Folders name it.
	OnRequest bool
}

// A Target is the project as it should be.
type Target struct {
	Layout
	Skills map[string]Wanted
	// OnDemand lists the hidden skills that agents find through Guide.
	OnDemand []string
	Guide    guide.Guide
	// Default is the intent for folders that have a receipt but are not in Skills.
	Default Intent
	Takeover
	Dev Dev

	Mode     Mode
	Receipts ReceiptPolicy
	Force    bool // move the user's work to a backup instead of refusing
	// WasIntact reports whether an earlier [Tree.Intact] listed a fingerprint. The
	// files of such a folder are not read. If it is nil, every byte is.
	WasIntact func(Fingerprint) bool
}

// Wanted says what should become of one managed skill.
type Wanted struct {
	Entry *lockfile.Entry // nil to remove the skill
	// Previous holds the lock's entry before this change. After a merge
	// conflict it may hold one for each side.
	Previous []lockfile.Entry
	Intent   Intent
	Keep     manifest.Globs // files that the skill writes for itself
	Hidden   bool           // no agent gets a link or a copy
	// Unvendored keeps the skill out of git, whatever the Layout says.
	Unvendored bool
	// Folders names the agents' folders that get the skill. If it is nil, all
	// do that are not OnRequest.
	Folders []string
	// Saved holds edited files that Entry's patch now includes. They are no
	// longer edits, and may be overwritten.
	Saved skill.Files
}

// An Intent says how far a command is about a skill.
type Intent int

const (
	// Incidental is for a skill that the command is not about. Its edits are a
	// conflict only if its lock entry changes.
	Incidental Intent = iota
	// Sync requires the folder to end up at the locked version. With Force,
	// edits and added files go to a backup even if that version is unchanged.
	Sync
	// Add is Sync for a skill that is being added. It adopts an identical folder
	// in an agent's folder, but never one in the skills folder, which is an own skill.
	Add
	// Release turns the skill into an own skill: its files stay.
	Release
)

// A Mode says what a plan is for.
type Mode int

const (
	// Apply is for a plan that will be committed.
	Apply Mode = iota
	// DryRun is like Apply, but does not probe for symlinks, which takes a write.
	DryRun
	// Inspect is for a report. It uses no network, and refuses nothing.
	Inspect
)

// A ReceiptPolicy says when to write the receipt of a folder that is not being
// installed or replaced. Such a write shows up in `git status`.
type ReceiptPolicy int

const (
	// KeepReceipts leaves them as they are.
	KeepReceipts ReceiptPolicy = iota
	// RepairReceipts rewrites those that are out of date or damaged.
	RepairReceipts
	// AddReceipts also writes those that are missing, and updates the marked
	// block of .gitattributes to match.
	AddReceipts
)

// Content provides the files of skills.
type Content interface {
	// Load returns, for each pin, its verified files or an error.
	Load(ctx context.Context, pins []lockfile.Pin) ([]skill.Files, []error)
	// Cached is Load without the network.
	Cached(ctx context.Context, pins []lockfile.Pin) ([]skill.Files, []error)
	// Own returns the files of an own skill, without those that git ignores.
	Own(ctx context.Context, name string) (skill.Files, error)
}

// vendors reports whether the named skill's files are committed.
func (t Target) vendors(name string) bool { return t.Vendor && !t.Skills[name].Unvendored }
