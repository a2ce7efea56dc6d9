package fetch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Patch reads a patch file, and undoes any conversion of its line ends.
func (f *Fetcher) Patch(file string) ([]byte, error) {
	text, err := f.ReadPatch(file)
	if err == nil && text == nil {
		err = diag.New(diag.InvalidManifest, "its patch %s is missing", file).
			WithHint(`restore the file, or remove "patch" from the entry in %s`, manifest.FileName)
	}
	return patch.Normalize(text), err
}

// PatchHash returns a patch file's hash as the lock records it.
func PatchHash(text []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(patch.Normalize(text)))
}

// RecoverBase returns a patched pin's base, or nil. If the source no longer has
// it, as when a local folder has changed, it undoes the patch in the installed files.
func (f *Fetcher) RecoverBase(ctx context.Context, pin lockfile.Pin, text []byte) skill.Files {
	if base, _ := f.Base(ctx, pin); base != nil {
		return base
	}
	base, err := patch.Undo(f.Installed(pin.Name), text)
	if err != nil || checkHash(base, pin.Patch.Base) != nil {
		return nil
	}
	return base
}

// Merge applies the changes from base to ours onto theirs. Where they conflict
// it takes theirs, and returns the conflicting hunks as lines for a message.
func (f *Fetcher) Merge(ctx context.Context, base, ours, theirs skill.Files) (files skill.Files, hunks []string, err error) {
	scratch, err := f.Cache.Scratch()
	if err != nil {
		return nil, nil, err
	}
	merged, err := patch.Merge(ctx, base, ours, theirs, scratch)
	for _, c := range merged.Conflicts {
		hunks = append(hunks, c.Path+":")
		for line := range strings.Lines(c.Hunks) {
			hunks = append(hunks, "  "+strings.TrimRight(line, "\r\n"))
		}
	}
	return merged.Files, hunks, err
}
