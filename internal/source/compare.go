package source

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// HasFiles reports whether files are exactly those of the skill at dir, apart
// from the excluded ones. It compares git's ids, so it fetches only symlinks.
func (s *Snapshot) HasFiles(ctx context.Context, dir string, exclude manifest.Globs, files skill.Files) bool {
	l, err := s.layOut(ctx, dir, exclude)
	if err != nil || len(l.files) != len(files) || files.CheckLimits() != nil {
		return false
	}
	return !slices.ContainsFunc(l.files, func(e git.Entry) bool {
		f, ok := files.Find(e.Name)
		return !ok || f.Executable != (e.Mode == filemode.Executable) || !hasID(f, e.ID)
	})
}

// hasID reports whether id is the id of a git blob with f's content.
func hasID(f skill.File, id git.ID) bool {
	h := sha1.New()
	if len(id) == hex.EncodedLen(sha256.Size) {
		h = sha256.New()
	}
	data, err := f.Bytes()
	fmt.Fprintf(h, "blob %d\x00", len(data))
	h.Write(data)
	return err == nil && hex.EncodeToString(h.Sum(nil)) == string(id)
}
