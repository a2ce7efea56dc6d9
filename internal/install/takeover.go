package install

import (
	"context"
	"maps"
	"slices"

	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Takeover says what becomes of folders and links that skillpm did not make.
type Takeover struct {
	// Replaced holds those that make way for skillpm's own. A folder goes to a backup.
	Replaced map[fstxn.Path]bool
	// Spared holds those that stay, even in the place of a managed skill's link.
	Spared map[fstxn.Path]bool
	// Incoming says what each skill brings along from a replaced folder. One
	// that is not in Target.Skills becomes an own skill.
	Incoming map[string]Incoming
	// Private holds the own skills that git will ignore, along with their links.
	Private map[string]bool
}

// Incoming is content that moves into a skill's new folder.
type Incoming struct {
	From  fstxn.Path
	Paths []string    // below From; "." is all of it
	Files skill.Files // of an own skill, for its copies and the index
}

// clearReplaced removes from d what the takeover replaces.
func (t *Tree) clearReplaced(d *directory) error {
	if len(t.Replaced) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(d.entries)) {
		f := t.newFolder(d, name)
		if !t.Replaced[f.path()] {
			continue
		}
		if d.entries[name].IsDir() {
			t.clearing = append(t.clearing, fstxn.BackUp(f.path()))
			delete(d.entries, name)
		} else if err := t.scan(f); err != nil {
			return err
		} else {
			t.clear(f)
		}
	}
	return nil
}

// incomingOwn returns the files of the own skills that the takeover brings.
func (t *Tree) incomingOwn() map[string]skill.Files {
	own := map[string]skill.Files{}
	for name, in := range t.Incoming {
		if t.Skills[name].Entry == nil {
			own[name] = in.Files
		}
	}
	return own
}

// putFolder returns the op that creates the folder p, with files and whatever comes along.
func (in Incoming) putFolder(p fstxn.Path, files skill.Files) fstxn.Op {
	return fstxn.PutFolderFrom(p, files, in.From, in.Paths)
}

// adopt clears the places of the skills that are being added, where those hold
// the very same files already, or a link to such a folder.
func (t *Tree) adopt(ctx context.Context, folders []*folder) error {
	adopted, originals := map[string]bool{}, map[string]*version{}
	var links []*folder
	for _, f := range folders {
		switch {
		case f.Intent != Add || f.role != linked || f.holds != stranger:
		case f.found.Link != "":
			links = append(links, f)
		case f.found.IsDir():
			v, err := t.original(ctx, f.skill, originals)
			if err != nil {
				return err
			}
			trial := *f
			if trial.want, trial.disk = v, map[string]diskFile{}; v == nil {
				continue
			}
			if err := t.compare(&trial); err != nil {
				return err
			}
			if !slices.ContainsFunc(trial.changes, func(c Change) bool { return c.Kind != LineEnds && c.Kind != WrongMode }) {
				adopted[t.root.Abs(f.path())] = true
				t.clear(f)
			}
		}
	}
	for _, f := range links {
		if adopted[paths.Real(t.root.Abs(f.path()))] {
			t.clear(f)
		}
	}
	return nil
}
