package policy

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/sets"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// Modes are the executable bits that the next commit must record. The paths are
// relative to the project.
type Modes struct {
	Executable map[string]bool // whether each file should have the bit
	// Repaired lists the files whose bit on disk this command corrected.
	Repaired []string
}

// ModeWarnings gives the commands that record the executable bits that git has
// wrong, and would not notice by itself. hasModes reports whether the
// filesystem keeps the bits.
func ModeWarnings(ctx context.Context, root string, modes Modes, hasModes func() bool) (warnings []error) {
	repo := worktree.Open(root)
	if _, ok := repo.Top(); !ok && runtime.GOOS != "windows" || len(modes.Executable) == 0 {
		return nil
	}
	isBlind := !hasModes() || !repo.TracksModes(ctx)
	if !isBlind && len(modes.Repaired) == 0 {
		return nil
	}
	// If git cannot answer, every file counts as new: recording a bit twice does no harm.
	index, _ := repo.Tracked(ctx, ".")
	repaired := sets.Of(modes.Repaired)
	wrong := slices.DeleteFunc(slices.Sorted(maps.Keys(modes.Executable)), func(file string) bool {
		wasCommittedWrong := index.Has(file) && repaired[file]
		return index.IsExecutable(file) == modes.Executable[file] || !isBlind && !wasCommittedWrong
	})
	if len(wrong) == 0 {
		return nil
	}
	ignored, _ := repo.Ignored(ctx, append(wrong, lockfile.FileName))
	if ignored[lockfile.FileName] {
		return nil // the project is not shared through git at all
	}
	for _, executable := range []bool{true, false} {
		files := slices.DeleteFunc(slices.Clone(wrong), func(file string) bool { return ignored[file] || modes.Executable[file] != executable })
		if len(files) > 0 {
			warnings = append(warnings, modeWarning(files, executable, isBlind))
		}
	}
	return warnings
}

func modeWarning(files []string, executable, isBlind bool) error {
	flag, state := "--chmod=+x", "without"
	if !executable {
		flag, state = "--chmod=-x", "with"
	}
	warning := diag.New(diag.FileModes, "git does not see executable bits here, so it would commit these files %s one: %s", state, diag.Abridge(files, 5))
	if !isBlind {
		warning = diag.New(diag.FileModes, "these files were committed %s an executable bit; skillpm has corrected that, so git shows them as modified: %s", state, diag.Abridge(files, 5))
	}
	for i, file := range files {
		if strings.ContainsAny(file, `*?[:\`) {
			files[i] = ":(literal)" + file
		}
	}
	return warning.WithHint("in the project's root, run `git add %s -- %s`, then commit", flag, diag.Quote(files...))
}
