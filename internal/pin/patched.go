package pin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// applyPatch patches b, whose files and hash are the base's so far.
func (r *Resolver) applyPatch(ctx context.Context, name, file string, b *Built) error {
	text, hash, err := r.library.patchFile(file)
	if err != nil {
		return err
	}
	base, baseHash := b.Files, b.Entry.Hash
	var oldBase skill.Files
	for _, old := range r.locked[name] {
		if old.Patch != nil && old.Patch.Hash == hash && old.Patch.Base != baseHash {
			// Without it, the patch may still apply as it is.
			if oldBase, _ = r.library.Base(ctx, old.Pin); oldBase == nil {
				oldBase = r.library.installedBase(old.Pin, text)
			}
		}
	}
	if oldBase == nil {
		b.Files, err = patch.Apply(base, text)
	} else if err = r.carryPatch(ctx, name, text, oldBase, b); err == nil {
		b.Patch, err = patch.Diff(base, b.Files)
		b.PatchMoved, hash = !bytes.Equal(b.Patch, text), PatchHash(b.Patch)
	}
	if err != nil && oldBase == nil {
		return diag.New(diag.PatchConflict, "%s does not apply: %w", file, err).
			WithHint("%s", misfitHint(name, file, err))
	} else if err != nil {
		return err
	}
	if err := source.CheckFiles(b.Files); err != nil {
		return err
	}
	if b.PatchMoved && len(b.Patch) == 0 {
		b.Warnings = append(b.Warnings, "nothing is left of its patch in this version, so "+file+" goes")
		return nil
	}
	b.Entry.Patch = &lockfile.Patch{File: file, Hash: hash, Base: baseHash}
	b.Entry.Hash, err = b.Files.Hash()
	return err
}

func misfitHint(name, file string, cause error) string {
	again := "make any lost edit again, and run `skillpm patch " + diag.Quote(name) + "`"
	if errors.Is(cause, patch.ErrConflictMarkers) {
		return "keep one side of its merge conflict with `git checkout --ours " + diag.Quote(file) + "`; then run `skillpm lock`, " + again
	}
	return "it was made for another version or name of the skill, so go back to that; or remove \"patch\" from the entry in " +
		manifest.FileName + ", run `skillpm install`, " + again
}

// installedBase returns a pin's files without its patch, if they can be had by
// undoing that in the installed ones.
func (l *Library) installedBase(pin lockfile.Pin, text []byte) skill.Files {
	files, err := skill.ReadFolder(os.DirFS(filepath.Join(l.SkillsDir, pin.Name)))
	if err != nil || files.CheckLimits() != nil {
		return nil
	}
	if files, err = patch.Undo(files, text); err != nil || checkHash(files, pin.Patch.Base) != nil {
		return nil
	}
	return files
}

// carryPatch merges the changes that text made to oldBase into b.Files.
func (r *Resolver) carryPatch(ctx context.Context, name string, text []byte, oldBase skill.Files, b *Built) error {
	ours, err := patch.Apply(oldBase, text)
	if err != nil {
		return err
	}
	var hunks []string
	b.Files, hunks, err = r.library.Merge(ctx, oldBase, ours, b.Files)
	b.PatchLost = hunks != nil
	if err != nil || !b.PatchLost {
		return err
	}
	version := cmp.Or(b.Entry.Version, "its folder")
	if len(b.Entry.Exclude) > 0 {
		version += ", in which excluded files count as deleted"
	}
	if r.library.TakeUpstream {
		r.library.Warn(diag.New(diag.PatchConflict, "%s: these parts of its patch give way to %s", name, version).WithDetails(hunks...))
		return nil
	}
	return diag.New(diag.PatchConflict, "its patch conflicts with %s", version).WithDetails(hunks...).
		WithHint("run the same command with --force to take upstream's side of these hunks, keep the rest of the patch and back it up; "+
			"then make the edit again and run `skillpm patch %s`", diag.Quote(name))
}

// Merge carries the changes from base to ours onto theirs. Where they
// conflict it takes theirs, and returns the hunks as lines to show.
func (l *Library) Merge(ctx context.Context, base, ours, theirs skill.Files) (files skill.Files, hunks []string, err error) {
	scratch, err := l.Cache.Scratch()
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
