package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/skill"
)

const stateVersion = 1

// A state is what skillpm put in this checkout, by name. It only helps to
// tell skillpm's files from the user's: what is right is for the lock to say.
type state struct {
	Version int               `json:"version"`
	Dir     string            `json:"dir,omitempty"` // the skills folder that Links lead to
	Skills  map[string]record `json:"skills,omitempty"`
	Copies  map[string]record `json:"copies,omitempty"`
	Links   []string          `json:"links,omitempty"`
	Into    []string          `json:"into,omitempty"` // files with an index block

	NoSymlinks bool `json:"noSymlinks,omitempty"` // copies stand in for links that could not be made

	raw    []byte // the file as it was read; nil if there is none
	damage error  // why the file was ignored
}

// A record is the content of one folder as it was installed.
type record struct {
	Hash        string         `json:"hash"`
	Files       map[string]sum `json:"files"`
	Executables []string       `json:"executables,omitempty"`
}

func (r record) exists() bool { return r.Files != nil }

// loadState returns an empty state, as in a fresh clone, if the file is
// missing or damaged.
func (d *Disk) loadState() (state, error) {
	raw, err := d.read(d.stateFile())
	if errors.Is(err, fs.ErrNotExist) {
		return state{}, nil
	} else if err != nil {
		return state{}, err
	}
	s := state{raw: raw}
	damage := json.Unmarshal(raw, &s)
	if s.Version > stateVersion {
		return state{}, diag.New(diag.InvalidState, "%s has format version %d, and this skillpm reads up to version %d",
			d.showPlace(d.stateFile()), s.Version, stateVersion).WithHint("upgrade skillpm")
	}
	damage = cmp.Or(damage, d.checkRecords(s.Skills), d.checkRecords(s.Copies))
	if damage != nil {
		s = state{raw: raw, damage: damage}
	}
	return s, nil
}

func (d *Disk) checkRecords(records map[string]record) error {
	for name, r := range records {
		mayHold := d.mayWrite(filepath.Join(d.dir, name)) && skill.CheckFolderName(path.Base(name)) == nil
		if !mayHold || name != path.Clean(name) || r.Files[skill.FileName] == "" {
			return fmt.Errorf("%q is not a skill's folder", name)
		}
		for file := range r.Files {
			if skill.CheckPath(file) != nil {
				return fmt.Errorf("%q is not a safe path", file)
			}
		}
	}
	return nil
}

func recordOf(hash string, files skill.Files) (record, error) {
	r := record{hash, make(map[string]sum, len(files)), files.Executables()}
	for _, f := range files {
		var err error
		if r.Files[f.Path], err = sumOf(f); err != nil {
			return record{}, err
		}
	}
	return r, nil
}

// HasInstalled reports whether the state records the named skill in dir.
func (d *Disk) HasInstalled(dir, name string) bool {
	s, _ := d.loadState() // the plan will report a state that cannot be read
	return s.Skills[path.Join(dir, name)].exists() && path.Base(name) == name
}

func (d *Disk) makeStateDir() error {
	ignore := path.Join(d.state, ".gitignore")
	if info, err := d.root.Lstat(ignore); err == nil && info.Size() > 0 {
		return nil
	}
	if err := d.root.MkdirAll(d.state, 0o755); err != nil {
		return err
	}
	return d.root.WriteFile(ignore, []byte("*\n"), 0o644)
}

// planState plans the state file, if there is anything new to remember.
func (p *Plan) planState() error {
	next := p.next
	next.Version = stateVersion
	slices.Sort(next.Links)
	slices.Sort(next.Into)
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	isEmpty := len(next.Skills)+len(next.Copies)+len(next.Links)+len(next.Into) == 0
	if bytes.Equal(data, p.state.raw) || isEmpty && p.state.raw == nil {
		return nil
	}
	// With nothing else to do, a project that cannot be written is fine as it is.
	if len(p.ops) == 0 && !p.disk.isWritable() {
		return nil
	}
	return p.writeText(p.disk.stateFile(), p.state.raw, data, false)
}
