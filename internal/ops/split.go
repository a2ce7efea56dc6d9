package ops

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/split"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A SplitResult says what Split did to a skill.
type SplitResult struct {
	Name     string       `json:"name"`
	Managed  bool         `json:"managed"`
	Limit    int          `json:"limit"`
	Before   int          `json:"tokensBefore"`
	After    int          `json:"tokens"`
	Sections []split.Move `json:"sections"`
	Relinked []string     `json:"relinked,omitempty"` // other files whose links were corrected
}

// SkillFolder returns the absolute folder of an installed or own skill, or of
// the skill at a path.
func SkillFolder(ctx context.Context, w *Workspace, typed string) (string, error) {
	dir := w.abs(typed)
	if filepath.Base(dir) == skill.FileName {
		dir = filepath.Dir(dir)
	}
	candidates, isName := []string{dir}, skill.CheckFolderName(typed) == nil
	if isName {
		candidates = []string{filepath.Join(w.SkillsDir(), typed), dir}
	}
	for _, dir := range candidates {
		if _, err := os.Stat(filepath.Join(dir, skill.FileName)); err == nil {
			return paths.Real(dir), nil
		}
	}
	lock, err := w.Lock(ctx)
	switch {
	case !isName || !w.HasManifest():
		return "", diag.New(diag.SkillNotFound, "there is no skill at %s", typed).WithHint("name a folder that has a %s", skill.FileName)
	case err != nil:
		return "", err
	case slices.Contains(lock.Names(), typed):
		return "", diag.New(diag.SkillNotFound, "%s is locked, but its folder is missing", typed).WithHint("run `skillpm install`")
	}
	return "", w.errNotManaged(typed)
}

// Split moves sections of the skill at dir into files of their own. With no
// sections named, it moves as few as bring the body within the project's limit.
func Split(ctx context.Context, w *Workspace, dir string, sections []string, dryRun bool) (SplitResult, error) {
	result := SplitResult{Name: filepath.Base(dir), Limit: cmp.Or(w.Manifest.Lint.MaxBodyTokens, lint.DefaultMaxBodyTokens), Sections: []split.Move{}}
	inSkillsDir := w.HasManifest() && paths.Real(filepath.Join(w.SkillsDir(), result.Name)) == dir
	if inSkillsDir {
		lock, err := w.Lock(ctx)
		if err != nil {
			return result, err
		}
		_, result.Managed = lock.Skills[result.Name]
	}
	var added []string
	err := w.changeFolder(ctx, dir, dryRun, func(root *fstxn.Root, folder fstxn.Path) ([]fstxn.Op, error) {
		plan, err := planSplit(ctx, dir, split.Options{Limit: result.Limit, Sections: sections})
		if err != nil {
			return nil, err
		}
		result.Before, result.After, result.Sections = plan.Before, plan.After, append(result.Sections, plan.Moves...)
		var ops []fstxn.Op
		for _, edit := range plan.Edits {
			file, err := root.ReadFile(root.Name(folder.Join(edit.Path)))
			switch {
			case err != nil:
				return nil, err
			case file.Path != folder.Join(edit.Path):
				return nil, diag.New(diag.UnsafePath, "%s leads through a symlink, so other skills may share it", edit.Path).WithHint("replace the symlink with a copy of its target")
			case !bytes.Equal(file.Data, edit.Old) || edit.Old == nil && file.Data != nil:
				return nil, diag.New(diag.LocalEdits, "%s changed while skillpm was running", edit.Path).WithHint("run the command again")
			case edit.Old == nil:
				added = append(added, edit.Path)
			case edit.Path != skill.FileName:
				result.Relinked = append(result.Relinked, edit.Path)
			}
			op, _ := file.Write(edit.New)
			ops = append(ops, op)
		}
		return ops, nil
	})
	hasCopies := slices.ContainsFunc(w.linkedAgents(w.Manifest), func(a install.Agent) bool { return a.Link == manifest.Copy })
	switch {
	case err != nil:
		return result, diag.About(result.Name, err)
	case dryRun || len(added) == 0:
	case result.Managed:
		w.ui.Hintf("keep this across updates with `skillpm patch %s`", diag.Quote(append([]string{result.Name}, added...)...))
	case inSkillsDir && hasCopies:
		w.ui.Hintf("run `skillpm install` to refresh the agents' copies")
	}
	return result, nil
}

// planSplit reads the skill at dir, and refuses a plan whose new files would not travel with it.
func planSplit(ctx context.Context, dir string, opts split.Options) (*split.Plan, error) {
	files, err := skill.ReadFolder(os.DirFS(dir))
	if err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(filepath.Join(dir, split.Folder)) // writing reports what is in the way
	for _, e := range entries {
		opts.Taken = append(opts.Taken, e.Name())
	}
	plan, err := split.New(files, opts)
	if err != nil || len(plan.Moves) == 0 {
		return plan, err
	}
	siblings, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, e := range siblings {
		if skill.Fold(e.Name()) == split.Folder && (e.Name() != split.Folder || !e.IsDir()) {
			return nil, diag.New(diag.Occupied, "the sections need a real folder named %s, and %s is in its place", split.Folder, filepath.Join(filepath.Base(dir), e.Name())).WithHint("rename it, or replace it with a real folder")
		}
	}
	names := []string{skill.FileName}
	for _, move := range plan.Moves {
		names = append(names, move.File)
	}
	ignored, err := worktree.Open(dir).Ignored(ctx, names)
	if err == nil && len(ignored) > 0 && !ignored[skill.FileName] {
		lost := slices.DeleteFunc(names, func(name string) bool { return !ignored[name] })
		err = diag.New(diag.CheckFailed, "git ignores %s, so the moved text would not be committed", diag.Abridge(lost, 3)).WithHint("change the rule that `git check-ignore -v` names")
	}
	return plan, err
}
