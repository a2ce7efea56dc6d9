package ops

import (
	"context"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/split"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

const patchDir = "skill-patches"

// Patch saves the edits to a skill as its patch, and locks the result. Files
// that the user added or deleted count only if they are in named, or are what
// `split` moved out of SKILL.md.
func Patch(ctx context.Context, w *Workspace, name string, named []string, opts Options) (*Result, error) {
	if err := w.loadLock(ctx, needManifest); err != nil {
		return nil, err
	}
	pins, err := w.pins([]string{name})
	if err != nil {
		return nil, err
	}
	want, err := w.manifestEntry(pins[0], "patch")
	if err != nil {
		return nil, err
	}
	tree, err := w.skillsStatus(ctx, []string{name})
	if err != nil {
		return nil, err
	}
	edits, err := w.localEdits(ctx, tree, name)
	if err != nil {
		return nil, err
	}
	files, err := w.filesToSave(edits, named)
	if err != nil {
		return nil, err
	}
	if want.Patch == "" || isOutside(want.Patch) {
		want.Patch = path.Join(patchDir, name+".patch")
	}
	if w.patches[want.Patch], err = w.makePatch(ctx, pins[0], want.Patch, edits, files); err != nil {
		return nil, err
	}
	if w.patches[want.Patch].data == nil {
		want.Patch = ""
	}
	req := newRequest(opts, modeEdit)
	req.set(name, want)
	req.saved = map[string]skill.Files{name: edits.Edited}
	return w.apply(ctx, req)
}

// filesToSave returns the skill as the patch should make it. It warns of the
// added and deleted files that this leaves out.
func (w *Workspace) filesToSave(edits LocalEdits, named []string) (skill.Files, error) {
	files, err := w.withNamed(edits, named)
	if err != nil {
		return nil, err
	}
	// These hold no secret of the user's, and without them the patch would lose their text.
	for _, f := range split.Moved(edits.Installed, edits.Added) {
		files = files.With(f)
	}
	changes, err := patch.Changes(edits.Installed, files)
	if err != nil {
		return nil, err
	}
	isSaved := func(name string) bool {
		_, ok := files.Find(name)
		return ok
	}
	if added := slices.DeleteFunc(edits.Added.Paths(), isSaved); len(added) > 0 {
		leftOut := diag.New(diag.CheckFailed, "added files go into a patch only when named, since they may hold secrets").
			WithDetails(added...).WithHint("to include one: `skillpm patch %s FILE`", diag.Quote(edits.Name))
		if len(changes) == 0 {
			return nil, leftOut
		}
		w.ui.Warn(leftOut)
	}
	if deleted := slices.DeleteFunc(slices.Clone(edits.Deleted), func(name string) bool { return !isSaved(name) }); len(deleted) > 0 {
		w.ui.Warn(diag.New(diag.CheckFailed, "deleted files go into a patch only when named; otherwise they are restored").
			WithDetails(deleted...).WithHint("to keep one deleted: `skillpm patch %s FILE`", diag.Quote(edits.Name)))
	}
	if len(changes) == 0 && w.Manifest.Skills[edits.Name].Patch == "" {
		return nil, diag.New(diag.CheckFailed, "%s has no edits to save", edits.Name).
			WithHint("edit its files in %s first", w.FS.Show(path.Join(w.Manifest.Dir, edits.Name)))
	}
	return files, nil
}

// withNamed returns the edited files, with the named additions and deletions.
func (w *Workspace) withNamed(edits LocalEdits, named []string) (skill.Files, error) {
	files := edits.Edited
	for _, typed := range named {
		// A path may be relative to the skill's folder, or to where the user is.
		name := path.Clean(filepath.ToSlash(typed))
		if rel, ok := paths.Below(filepath.Join(w.SkillsDir(), edits.Name), w.abs(typed)); ok {
			name = rel
		}
		isNamed := func(f skill.File) bool { return name != "." && paths.Within(name, f.Path) }
		added := edits.Added.Filter(isNamed)
		if len(added)+len(files.Filter(isNamed)) == 0 {
			return nil, diag.New(diag.NotFound, "%s has no file %s that a patch can hold", edits.Name, typed).
				WithHint("see what was added with `skillpm diff %s`; files that the skill's .gitignore or \"keep\" covers stay out of patches", diag.Quote(edits.Name))
		}
		files = files.Filter(func(f skill.File) bool { return !isNamed(f) || !slices.Contains(edits.Deleted, f.Path) })
		for _, f := range added {
			files = files.With(f)
		}
	}
	return files, nil
}

// makePatch returns the record of the patch that turns the locked base into files.
func (w *Workspace) makePatch(ctx context.Context, locked lockfile.Pin, file string, edits LocalEdits, files skill.Files) (_ record, err error) {
	if !edits.isLocked {
		if files, err = w.rebaseEdits(ctx, locked, edits.Installed, files); err != nil {
			return record{}, err
		}
	}
	base, err := w.fetcher.Base(ctx, locked)
	if err != nil {
		return record{}, diag.About(locked.Name, err)
	}
	text, err := patch.Diff(base, files)
	if err != nil {
		return record{}, err
	}
	r, err := w.patchRecord(file, text)
	if r.file.Data != nil && !r.backup {
		if r.backup = !w.includesPatch(ctx, base, files, r.file.Data); r.backup {
			w.ui.Warn(diag.New(diag.LocalEdits, "%s's files lack some changes of its old patch, so the new patch drops them", locked.Name).For(locked.Name).
				WithHint("if you did not mean to undo them, find them in the backup of %s", w.FS.Show(file)))
		}
	}
	return r, err
}

// includesPatch reports whether files have every change that text makes to base.
func (w *Workspace) includesPatch(ctx context.Context, base, files skill.Files, text []byte) bool {
	patched, err := patch.Apply(base, patch.Normalize(text))
	if err != nil {
		return false
	}
	merged, hunks, mergeErr := w.fetcher.Merge(ctx, base, patched, files)
	changes, err := patch.Changes(files, merged)
	return mergeErr == nil && err == nil && len(hunks)+len(changes) == 0
}

// rebaseEdits carries edits that were made to an earlier version onto the locked one.
func (w *Workspace) rebaseEdits(ctx context.Context, locked lockfile.Pin, earlier, edited skill.Files) (skill.Files, error) {
	contents, errs := w.fetcher.Load(ctx, []lockfile.Pin{locked})
	if errs[0] != nil {
		return nil, errs[0]
	}
	merged, hunks, err := w.fetcher.Merge(ctx, earlier, edited, contents[0])
	if err == nil && hunks != nil {
		err = diag.New(diag.PatchConflict, "%s: the edits conflict with the locked version, %s", locked.Name, locked.Version).WithDetails(hunks...).
			WithHint("run `skillpm install --force`, which backs them up, then make them again")
	}
	return merged, err
}
