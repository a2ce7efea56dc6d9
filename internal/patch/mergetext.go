package patch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/skill"
)

// The names of the three files, which git repeats in its conflict markers.
const (
	oursName   = "yours"
	baseName   = "original"
	theirsName = "upstream"
)

// mergeText merges line by line, and takes upstream's side of the hunks that
// it returns as in conflict.
func (v versions) mergeText(ctx context.Context, scratch string) (merged []byte, hunks string, err error) {
	dir, err := os.MkdirTemp(scratch, "merge-")
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(dir)
	for name, f := range map[string]*skill.File{oursName: v.ours, baseName: v.base, theirsName: v.theirs} {
		data, err := content(f)
		if err != nil {
			return nil, "", err
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return nil, "", err
		}
	}

	// Naming the style keeps the user's merge.conflictStyle from changing the result.
	mergeFile := func(flags ...string) ([]byte, error) {
		args := slices.Concat([]string{"merge-file", "--stdout", "--diff3"}, flags, []string{oursName, baseName, theirsName})
		return git.Command{Dir: dir, Args: args}.Run(ctx)
	}
	marked, err := mergeFile()
	// A status from 1 to 127 is the number of conflicts.
	if exit, ok := errors.AsType[*git.ExitError](err); !ok || exit.Status < 1 || exit.Status > 127 {
		return marked, "", err
	}
	merged, err = mergeFile("--theirs")
	return merged, conflictHunks(string(marked)), err
}

// conflictHunks returns the parts of text from each opening marker to its closing one.
func conflictHunks(text string) string {
	var hunks strings.Builder
	inside := false
	for line := range strings.Lines(text) {
		bare := strings.TrimRight(line, "\r\n")
		if inside = inside || bare == "<<<<<<< "+oursName; inside {
			hunks.WriteString(line)
		}
		inside = inside && bare != ">>>>>>> "+theirsName
	}
	return hunks.String()
}
