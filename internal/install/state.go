package install

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
)

const stateVersion = 1

// A state remembers where skillpm has written in this checkout, so that it can
// clean up there after the manifest changes. It is never committed.
type state struct {
	Version int                     `json:"version"`
	Dir     string                  `json:"dir,omitempty"` // the skills folder
	Skills  map[string]legacyRecord `json:"skills,omitempty"`
	Copies  map[string]legacyRecord `json:"copies,omitempty"`
	Links   []string                `json:"links,omitempty"` // links and copies in agents' folders
	Into    []string                `json:"into,omitempty"`  // files that have an index block

	NoSymlinks bool `json:"noSymlinks,omitempty"` // copies stand in for links, which the OS denied
}

// readState treats a damaged file as a missing one, as in a fresh clone.
func (t *Tree) readState() (err error) {
	if t.stateFile, err = t.root.ReadState(); err != nil || t.stateFile.Data == nil {
		return err
	}
	damage := json.Unmarshal(t.stateFile.Data, &t.state)
	name := t.root.ShowPath(t.stateFile.Path)
	if t.state.Version > stateVersion {
		return diag.New(diag.InvalidState, "%s has format version %d, and this skillpm reads up to version %d", name, t.state.Version, stateVersion).
			WithHint("upgrade skillpm")
	}
	if damage = cmp.Or(damage, t.checkLegacyRecords(t.state.Skills), t.checkLegacyRecords(t.state.Copies)); damage != nil {
		t.state = state{}
		t.warnings = append(t.warnings, diag.New(diag.InvalidState, "ignoring %s, which is damaged: %v", name, damage))
	}
	return nil
}

// write returns the op that saves s in file, or false if there is nothing new.
func (s state) write(file fstxn.File) (fstxn.Op, bool) {
	s.Version = stateVersion
	slices.Sort(s.Links)
	s.Into = slices.Sorted(slices.Values(s.Into))
	data, err := json.Marshal(s)
	if err != nil {
		panic(err) // a state holds only strings
	}
	return file.Write(data)
}
