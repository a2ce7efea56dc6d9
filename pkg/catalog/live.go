package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/skillpm/skillpm/internal/filestamp"
)

// This file holds the checks that let a server answer without listing the skills.

// Has reports whether a folder of that name is there to be loaded. Unlike a
// failed [Catalog.Skill], it does not search for near names.
func (c *Catalog) Has(name string) bool {
	return slices.ContainsFunc(c.folders, func(f *folder) bool {
		_, err := fs.Lstat(f.fsys, name)
		return err == nil && !strings.Contains(name, "/") && f.has(name)
	})
}

// Fingerprint returns a string that changes when one of the files is created,
// changed or removed, or a folder among them gains or loses an entry. It reads
// only metadata, and returns "" if that cannot be trusted to show a change.
func Fingerprint(files ...string) string {
	var b strings.Builder
	now := time.Now()
	for _, file := range files {
		s, err := filestamp.Read(nil, file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) || s.IsRacy(now) {
			return ""
		}
		fmt.Fprintln(&b, file, s)
	}
	return b.String()
}
