package resolve

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fetch"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// applyPatch applies a patch file to b, whose files and hash are still those of
// the base. If the patch was made for another base, it is rebased.
func (r *Resolver) applyPatch(ctx context.Context, name, file string, b *Built) error {
	text, err := r.fetcher.Patch(file)
	if err != nil {
		return err
	}
	baseHash := b.Entry.Hash
	var oldBase skill.Files
	for _, old := range r.locked[name] {
		if old.Patch != nil && old.Patch.Hash == fetch.PatchHash(text) && old.Patch.Base != baseHash {
			oldBase = r.fetcher.RecoverBase(ctx, old.Pin, text)
		}
	}
	// Without the old base, the patch may still apply as it is.
	if oldBase == nil {
		if b.Files, err = patch.Apply(b.Files, text); err != nil {
			return diag.New(diag.PatchConflict, "%s does not apply: %w", file, err).WithHint("%s", patchHint(name, file, err))
		}
	} else if err := r.rebasePatch(ctx, name, text, oldBase, b); err != nil {
		return err
	}
	if err := source.CheckFiles(b.Files); err != nil {
		return err
	}
	if b.Patch != nil {
		if text = b.Patch.Text; len(text) == 0 {
			b.Warnings = append(b.Warnings, diag.New(diag.PatchConflict, "nothing is left of its patch in this version, so %s goes to the backup", file))
			return nil
		}
	}
	b.Entry.Patch = &lockfile.Patch{File: file, Hash: fetch.PatchHash(text), Base: baseHash}
	b.Entry.Hash, err = b.Files.Hash()
	return err
}

// patchHint says what to do about a patch that does not apply.
func patchHint(name, file string, cause error) string {
	again := "make any lost edit again, and run `skillpm patch " + diag.Quote(name) + "`"
	if errors.Is(cause, patch.ErrConflictMarkers) {
		return "keep one side of its merge conflict with `git checkout --ours " + diag.Quote(file) + "`; then run `skillpm lock`, " + again
	}
	return "it was made for another version or name of the skill, so go back to that; or remove \"patch\" from the entry in " +
		manifest.FileName + ", run `skillpm install`, " + again
}

// rebasePatch merges the changes that text made to oldBase into b.Files.
func (r *Resolver) rebasePatch(ctx context.Context, name string, text []byte, oldBase skill.Files, b *Built) error {
	ours, err := patch.Apply(oldBase, text)
	if err != nil {
		return err
	}
	merged, hunks, err := r.fetcher.Merge(ctx, oldBase, ours, b.Files)
	if err != nil {
		return err
	}
	if hunks != nil {
		version := cmp.Or(b.Entry.Version, "its folder")
		if len(b.Entry.Exclude) > 0 {
			version += ", in which excluded files count as deleted"
		}
		if !r.PreferUpstream {
			return diag.New(diag.PatchConflict, "its patch conflicts with %s", version).WithDetails(hunks...).
				WithHint("run the same command with --force to take upstream's side of these hunks, keep the rest of the patch and back it up; "+
					"then make the edit again and run `skillpm patch %s`", diag.Quote(name))
		}
		r.fetcher.Warn(diag.New(diag.PatchConflict, "%s: these parts of its patch conflict with %s, and were dropped", name, version).WithDetails(hunks...).For(name))
	}
	rebased, err := patch.Diff(b.Files, merged)
	if b.Files = merged; !bytes.Equal(rebased, text) {
		b.Patch = &RebasedPatch{rebased, hunks != nil}
	}
	return err
}
