package patch

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/skillpm/skillpm/pkg/skill"
)

// errMismatch means that a patch is well formed, but was made for other
// content.
var errMismatch = errors.New("the patch does not fit")

// Apply returns base with the patch applied, after Normalize. Each hunk must
// match exactly, at the line it names. The result has safe paths and is within
// a skill's limits, whoever wrote the patch.
func Apply(base skill.Files, patch []byte) (skill.Files, error) {
	diffs, err := parse(Normalize(patch))
	if err != nil {
		return nil, fmt.Errorf("invalid patch: %w", err)
	}
	return apply(base, diffs)
}

// Undo reverses a patch: it returns the files that the patch was applied to.
// Binary changes cannot be reversed, so the caller must verify the result.
func Undo(patched skill.Files, patch []byte) (skill.Files, error) {
	diffs, err := parse(Normalize(patch))
	if err != nil {
		return nil, err
	}
	opposite := map[gitdiff.LineOp]gitdiff.LineOp{gitdiff.OpContext: gitdiff.OpContext, gitdiff.OpAdd: gitdiff.OpDelete, gitdiff.OpDelete: gitdiff.OpAdd}
	for _, d := range diffs {
		d.OldName, d.NewName, d.IsNew, d.IsDelete, d.OldMode, d.NewMode = d.NewName, d.OldName, d.IsDelete, d.IsNew, d.NewMode, d.OldMode
		for _, f := range d.TextFragments {
			f.OldPosition, f.NewPosition, f.OldLines, f.NewLines = f.NewPosition, f.OldPosition, f.NewLines, f.OldLines
			f.LinesAdded, f.LinesDeleted = f.LinesDeleted, f.LinesAdded
			for i, line := range f.Lines {
				f.Lines[i].Op = opposite[line.Op]
			}
		}
	}
	return apply(patched, diffs)
}

func apply(base skill.Files, diffs []*gitdiff.File) (skill.Files, error) {
	var result skill.Files
	var written int64
	touched := map[string]bool{}
	for _, d := range diffs {
		path := pathOf(d)
		touched[path] = true
		f, err := applyFile(find(base, path), d)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if written += f.Size; written > skill.MaxSize {
			return nil, skill.ErrTooLarge
		}
		if !d.IsDelete {
			result = append(result, f)
		}
	}
	result = append(result, base.Filter(func(f skill.File) bool { return !touched[f.Path] })...)
	result.Sort()
	if err := result.CheckPaths(); err != nil {
		return nil, err
	}
	if err := result.CheckLimits(); err != nil {
		return nil, err
	}
	return result, nil
}

func applyFile(old *skill.File, d *gitdiff.File) (skill.File, error) {
	switch {
	case d.IsNew && old != nil:
		return skill.File{}, fmt.Errorf("%w: the file to add already exists", errMismatch)
	case !d.IsNew && old == nil:
		return skill.File{}, fmt.Errorf("%w: there is no such file", errMismatch)
	}
	data, err := content(old)
	if err != nil {
		return skill.File{}, err
	}
	// Binary data replaces the whole file, so the id is its only context.
	if d.IsBinary && !strings.HasPrefix(blobID(old, data), d.OldOIDPrefix) {
		return skill.File{}, fmt.Errorf("%w: the file has other content", errMismatch)
	}
	var out bytes.Buffer
	err = gitdiff.Apply(&out, bytes.NewReader(data), d, gitdiff.WithMaxBinaryFragmentBytes(skill.MaxFileSize))
	if at, ok := errors.AsType[*gitdiff.ApplyError](err); ok && errors.Is(err, &gitdiff.Conflict{}) {
		return skill.File{}, fmt.Errorf("%w at line %d", errMismatch, max(at.Line, 1))
	}
	if err != nil {
		return skill.File{}, fmt.Errorf("invalid patch: %w", err)
	}
	if d.IsDelete && out.Len() > 0 {
		return skill.File{}, fmt.Errorf("%w: the file to delete has other content", errMismatch)
	}
	executable := d.NewMode == executableMode || d.NewMode == 0 && old != nil && old.Executable
	return skill.NewFile(pathOf(d), out.Bytes(), executable), nil
}
