package catalog

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/skillpm/skillpm/internal/filestamp"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A stamp is the metadata of the files that a skill's entry comes from. As in
// git's index, a skill whose stamp is unchanged is not read again.
type stamp struct {
	Document, Policy filestamp.Stamp
}

// unknown is the stamp of a skill that has to be read every time.
var unknown stamp

// stamps returns the stamp of each named skill.
func (f *folder) stamps(names []string) []stamp {
	stamps := make([]stamp, len(names))
	if dir, err := os.Open(f.dir); err == nil { // a folder that is only an fs.FS has none
		defer dir.Close()
		inParallel(len(names), func(i int) { stamps[i] = stampSkill(dir, names[i]) })
	}
	return stamps
}

func stampSkill(dir *os.File, name string) stamp {
	now := time.Now()
	document, err := filestamp.Read(dir, name+"/"+skill.FileName)
	if err != nil || document.IsRacy(now) {
		return unknown
	}
	policy, err := filestamp.Read(dir, name+"/"+skill.PolicyFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) || policy.IsRacy(now) {
		return unknown
	}
	return stamp{document, policy}
}
