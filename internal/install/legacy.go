package install

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"

	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Releases without receipts recorded their folders in two other places. Both
// are read for a folder that has no receipt, until its next change gives it one.
//
// The state file has a legacyRecord for each folder, but stays in one checkout.
// The marked block of .gitattributes names each folder, but not its files. That
// block also covers a commit that left the receipts out. The files of a folder
// that it names are looked up in the lock's history.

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

// maxLockHistory is how many versions of the lock recoverRecords reads.
const maxLockHistory = 30

// recoverRecords finds what skillpm put in each listed folder that has no record
// and is not the locked version, as after a commit of the lock alone. It returns
// the folders that hold exactly an earlier version. If git fails, there are none.
func (t *Tree) recoverRecords(ctx context.Context, folders []*folder) (recovered []*folder, _ error) {
	unknown := slices.DeleteFunc(slices.Clone(folders), func(f *folder) bool {
		// In a project that has had receipts, an unlocked folder without one was released.
		isLegacy := f.dir.attributes[attributeLine(f.skill, legacyAttributes)] || f.Entry != nil && f.dir.isListed(f.skill)
		return f.dir != t.skills || f.base != nil || f.want != nil || f.Intent == Release || !f.found.IsDir() || !isLegacy
	})
	if len(unknown) == 0 {
		return nil, nil
	}
	history, _ := t.git.History(ctx, lockfile.FileName, maxLockHistory)
	for _, text := range history {
		lock, _ := lockfile.Parse(text)
		for _, f := range unknown {
			if lock == nil || f.base != nil || lock.Skills[f.skill].Hash == "" {
				continue
			}
			v, err := f.recognize(lock.Skills[f.skill])
			if err != nil {
				return nil, err
			} else if v != nil {
				f.base, f.known, recovered = v, append(f.known, v), append(recovered, f)
			}
		}
	}
	return recovered, nil
}
