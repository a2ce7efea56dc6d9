package patch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/skillpm/skillpm/pkg/skill"
)

// Normalize undoes a byte order mark, and the conversion of every line end to
// CRLF. Where only some lines end in CRLF, those are content and stay.
func Normalize(patch []byte) []byte {
	patch = bytes.TrimPrefix(patch, []byte("\uFEFF"))
	if crlf, lf := []byte("\r\n"), []byte("\n"); bytes.Count(patch, crlf) == bytes.Count(patch, lf) {
		return bytes.ReplaceAll(patch, crlf, lf)
	}
	return patch
}

// ErrConflictMarkers is in the chain of the error for a patch that git could not merge.
var ErrConflictMarkers = errors.New("it holds merge conflict markers")

// parse reads a patch, and checks all that can be checked without the files.
// Text before the first file is a comment.
func parse(patch []byte) ([]*gitdiff.File, error) {
	for _, marker := range []string{"\n<<<<<<< ", "\n>>>>>>> "} {
		if bytes.Contains(patch, []byte(marker)) {
			return nil, ErrConflictMarkers
		}
	}
	files, comment, err := gitdiff.Parse(bytes.NewReader(patch))
	switch {
	case err != nil:
		return nil, errors.New(strings.TrimPrefix(err.Error(), "gitdiff: "))
	case len(files) == 0 && len(bytes.TrimSpace(patch)) > 0:
		return nil, errors.New("it is not a diff")
	}
	if err := checkAllRead(string(patch[len(comment):]), files); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	var declared int64
	for _, f := range files {
		path := pathOf(f)
		if err := checkFile(f); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if seen[path] {
			return nil, fmt.Errorf("%s: it is patched twice", path)
		}
		seen[path] = true
		if f.BinaryFragment != nil {
			if declared += f.BinaryFragment.Size; declared > skill.MaxSize {
				return nil, skill.ErrTooLarge
			}
		}
	}
	return files, nil
}

func pathOf(f *gitdiff.File) string { return cmp.Or(f.NewName, f.OldName) }

// checkAllRead reports lines that the parser would silently skip, such as one
// added by hand to the end of a hunk.
func checkAllRead(patch string, files []*gitdiff.File) error {
	var headers int
	var unread int64
	for line := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(line, "diff --git a/"), strings.HasPrefix(line, `diff --git "a/`):
			headers++
		case line[0] == '+' || line[0] == '-':
			unread++
		}
	}
	for _, f := range files {
		if len(f.TextFragments) > 0 {
			unread -= 2 // the "---" and "+++" lines
		}
		for _, hunk := range f.TextFragments {
			unread -= hunk.LinesAdded + hunk.LinesDeleted
		}
	}
	switch {
	case headers != len(files):
		return errors.New(`each file must start with "diff --git a/FILE b/FILE"`)
	case unread > 0:
		return errors.New("it has added or removed lines that no hunk's header counts")
	}
	return nil
}

func checkFile(f *gitdiff.File) error {
	if err := skill.CheckPath(pathOf(f)); err != nil {
		return fmt.Errorf("the path is not safe: %w", err)
	}
	for _, mode := range []fs.FileMode{f.OldMode, f.NewMode} {
		if mode != 0 && mode != regularMode && mode != executableMode {
			return fmt.Errorf("the mode %o is not that of a regular file", mode)
		}
	}
	for _, hunk := range f.TextFragments {
		if hunk.OldLines == 0 && hunk.OldPosition > 0 {
			return fmt.Errorf("the hunk %s has no context", hunk.Header())
		}
	}
	switch {
	case f.IsRename || f.IsCopy || !f.IsNew && !f.IsDelete && f.OldName != f.NewName:
		return errors.New("a rename or copy must be written as a deleted and an added file")
	case f.IsBinary && f.BinaryFragment == nil:
		return errors.New("the binary data is missing")
	case f.IsBinary && f.BinaryFragment.Size > skill.MaxFileSize:
		return &skill.LimitError{What: "the file", Limit: "100 MiB"}
	}
	return nil
}
