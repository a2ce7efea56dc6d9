package catalog

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A stamp is the metadata of the files that a skill's entry comes from. As in
// git's index, a skill whose stamp is unchanged is not read again.
type stamp struct {
	Document, Policy fileStamp
}

// unknown is the stamp of a skill that has to be read every time.
var unknown stamp

// A fileStamp is zero for a missing file.
type fileStamp struct {
	Size     int64
	Inode    uint64
	Modified int64 // nanoseconds since 1970
	Changed  int64 // likewise, but no program can set it back; Modified on Windows
}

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
	document, err := stampFile(dir, name+"/"+skill.FileName)
	if err != nil || document.isRacy(now) {
		return unknown
	}
	policy, err := stampFile(dir, name+"/"+skill.PolicyFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) || policy.isRacy(now) {
		return unknown
	}
	return stamp{document, policy}
}

// isRacy reports whether the file is so new that an edit after now could get the
// same time. A file system's clock ticks every few milliseconds, or every one or
// two seconds if its times have no fraction.
func (s fileStamp) isRacy(now time.Time) bool {
	changed, tick := time.Unix(0, s.Changed), 50*time.Millisecond
	if changed.Nanosecond() == 0 {
		tick += 2 * time.Second
	}
	return now.Sub(changed) < tick
}
