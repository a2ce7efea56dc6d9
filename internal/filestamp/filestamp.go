// Package filestamp tells from metadata alone that a file has not changed, as
// git's index does. Take the stamp before reading the file, and keep it only if
// it is not racy. Then the same stamp later means the same bytes.
package filestamp

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"
)

// A Stamp is the metadata of a file. It is zero for a missing one.
type Stamp struct {
	Size     int64
	Inode    uint64
	Mode     uint32
	Modified int64 // nanoseconds since 1970
	Changed  int64 // likewise, but no program can set it back; Modified on Windows
}

// IsRacy reports whether the file is so new that an edit after now could get the
// same time. A file system's clock ticks every few milliseconds, or every one or
// two seconds if its times have no fraction.
func (s Stamp) IsRacy(now time.Time) bool {
	changed, tick := time.Unix(0, s.Changed), 50*time.Millisecond
	if changed.Nanosecond() == 0 {
		tick += 2 * time.Second
	}
	return now.Sub(changed) < tick
}

// Fingerprint returns a string that changes when one of the files is created,
// changed or removed, or a folder among them gains or loses an entry. It reads
// only metadata, and returns "" if that cannot be trusted to show a change.
func Fingerprint(files ...string) string {
	var b strings.Builder
	now := time.Now()
	for _, file := range files {
		s, err := Read(nil, file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) || s.IsRacy(now) {
			return ""
		}
		fmt.Fprintln(&b, file, s)
	}
	return b.String()
}
