package install

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"path"

	"github.com/skillpm/skillpm/internal/fail"
	"github.com/skillpm/skillpm/pkg/skill"
)

const (
	stateFile    = "state.json"
	stateVersion = 1
)

// A state is what skillpm put in this checkout, by name. It only helps to
// tell skillpm's files from the user's: what is right is for the lock to say.
type state struct {
	Version int               `json:"version"`
	Skills  map[string]record `json:"skills"`
	Copies  map[string]record `json:"copies,omitempty"`
	Links   []string          `json:"links,omitempty"`
	Into    []string          `json:"into,omitempty"` // files with an index block
}

// A record is the content of one folder as it was installed.
type record struct {
	Hash        string         `json:"hash"`
	Files       map[string]sum `json:"files"`
	Executables []string       `json:"executables,omitempty"`
}

// A sum is a file's SHA-256 with CRLF read as LF, since a change of line ends
// is git's doing and no edit.
type sum string

func newState() state {
	return state{Version: stateVersion, Skills: map[string]record{}, Copies: map[string]record{}}
}

// loadState returns an empty state, as in a fresh clone, if the file is
// missing or damaged. damage then says what was wrong with it.
func (d *Disk) loadState() (s state, raw []byte, damage, err error) {
	raw, err = d.read(path.Join(d.state, stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		return newState(), nil, nil, nil
	} else if err != nil {
		return state{}, nil, nil, err
	}
	s = newState()
	damage = json.Unmarshal(raw, &s)
	if s.Version > stateVersion {
		return state{}, nil, nil, fail.New(fail.InvalidState, "%s has format version %d, and this skillpm reads up to version %d",
			d.Show(path.Join(StateDir, stateFile)), s.Version, stateVersion).WithHint("upgrade skillpm")
	}
	if damage = errors.Join(damage, d.checkRecords(s.Skills), d.checkRecords(s.Copies)); damage != nil {
		return newState(), raw, damage, nil
	}
	return s, raw, nil, nil
}

func (d *Disk) checkRecords(records map[string]record) error {
	for name, r := range records {
		if len(d.allowed) == 1 && skill.CheckPath(name) != nil || skill.CheckFolderName(path.Base(name)) != nil || r.Files[skill.FileName] == "" {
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

// A summer computes a sum from a stream.
type summer struct {
	hash   hash.Hash
	heldCR bool // the last byte seen was a CR, and is not hashed yet
}

func newSummer() *summer { return &summer{hash: sha256.New()} }

func (s *summer) Write(p []byte) (int, error) {
	n := len(p)
	for len(p) > 0 {
		if s.heldCR && p[0] != '\n' {
			s.hash.Write([]byte{'\r'})
		}
		var before []byte
		before, p, _ = bytes.Cut(p, []byte{'\r'})
		s.hash.Write(before)
		s.heldCR = p != nil
	}
	return n, nil
}

func (s *summer) sum() sum {
	_, _ = s.Write([]byte{0}) // settles a CR at the very end
	return sum(hex.EncodeToString(s.hash.Sum(nil)))
}

// A digest tells a file's content exactly, and apart from its line ends.
type digest struct {
	exact [sha256.Size]byte
	loose sum
}

func digestOf(f skill.File) (digest, error) {
	exact, loose := sha256.New(), newSummer()
	_, err := f.WriteTo(io.MultiWriter(exact, loose))
	return digest{[sha256.Size]byte(exact.Sum(nil)), loose.sum()}, err
}

func sumOf(f skill.File) (sum, error) {
	s := newSummer()
	_, err := f.WriteTo(s)
	return s.sum(), err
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
	s, _, _, _ := d.loadState()
	return s.Skills[path.Join(dir, name)].Hash != "" && path.Base(name) == name
}
