package policy

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// VendorWarnings names the files that would not reach a clone intact: those
// that git ignores, and those that it rewrites. The files are relative to root.
// Attributes count only once the marked block is written, so set installed
// only if the files are in place.
func VendorWarnings(ctx context.Context, root string, files []string, installed bool) (warnings []error) {
	if len(files) == 0 {
		return nil
	}
	repo := worktree.Open(root)
	ignored, err := repo.Ignored(ctx, append(files, lockfile.FileName))
	if ignored[lockfile.FileName] {
		return nil // the project is not shared through git at all
	}
	if len(ignored) > 0 {
		warnings = append(warnings, diag.New(diag.IgnoredFiles, "git ignores files of the installed skills, so a clone would lack them: %s", diag.Abridge(slices.Sorted(maps.Keys(ignored)), 5)).
			WithHint("commit them with `git add --force`, or set \"vendor\": false in %s", manifest.FileName))
	}
	// The marked block overrides every .gitattributes but those inside a skill.
	var filtered []string
	if err == nil && installed && slices.ContainsFunc(files, func(file string) bool { return path.Base(file) == ".gitattributes" }) {
		filtered, err = repo.Filtered(ctx, files)
	}
	if len(filtered) > 0 {
		warnings = append(warnings, diag.New(diag.IgnoredFiles, "a skill's own git attributes make git rewrite these files, so a clone would differ: %s", diag.Abridge(filtered, 5)).
			WithHint(`add "exclude": [".gitattributes"] to its entry in %s, and run `+"`skillpm install`", manifest.FileName))
	}
	if err != nil {
		warnings = append(warnings, err)
	}
	return warnings
}
