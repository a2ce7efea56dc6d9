package install

import (
	"crypto/sha256"
	"fmt"
	"path"

	"github.com/skillpm/skillpm/pkg/skill"
)

// Releases without receipts recorded their folders in two other places. Both
// are read for a folder that has no receipt, until its next change gives it one.
//
// The state file has a legacyRecord for each folder, but stays in one checkout.
// The marked block of .gitattributes names each folder, but not its files. That
// block also covers a commit that left the receipts out.

// A legacyRecord is a folder's content as the state file held it.
type legacyRecord struct {
	Hash        string            `json:"hash"`
	Files       map[string]string `json:"files"` // the legacySum of each, in hexadecimal
	Executables []string          `json:"executables,omitempty"`
}

// legacySum returns the sum that a legacyRecord has for text with LF line ends.
func legacySum(lf []byte) sum { return sha256.Sum256(append(lf, 0)) }

// version returns nil if there is no record.
func (r legacyRecord) version() *version {
	if r.Files == nil {
		return nil
	}
	v := &version{header: header{Hash: r.Hash, Executables: r.Executables}, sums: map[string][]sum{}}
	for name, digits := range r.Files {
		s, _ := parseSum([]byte(digits)) // a damaged sum matches no file
		v.sums[name] = []sum{s}
	}
	return v
}

func (t *Tree) checkLegacyRecords(records map[string]legacyRecord) error {
	for name, r := range records {
		if !t.Personal && skill.CheckPath(name) != nil || skill.CheckFolderName(path.Base(name)) != nil || r.Files[skill.FileName] == "" {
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

// legacyAttributes is what .gitattributes said of each folder in those releases.
const legacyAttributes = "-text"
