package project

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/internal/pin"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

const patchDir = "skill-patches"

// Patch saves the edits to a skill as its patch, and locks the result. Of the
// files that the user added or deleted, it takes only those in named.
func (p *Project) Patch(ctx context.Context, name string, named []string, opts ChangeOptions) (*Report, error) {
	lock, err := p.begin(needManifest)
	if err != nil {
		return nil, err
	}
	pins, err := p.pinsOf(lock, []string{name})
	if err != nil {
		return nil, err
	}
	want, err := p.entryOf(pins[0], "patch")
	if err != nil {
		return nil, err
	}
	edits, err := p.localEdits(ctx, pins[0])
	if err != nil {
		return nil, err
	}
	files, err := p.filesToSave(edits, named)
	if err != nil {
		return nil, err
	}
	text, err := p.patchFor(ctx, pins[0], edits, files)
	if err != nil {
		return nil, err
	}

	want.Patch = cmp.Or(want.Patch, path.Join(patchDir, name+".patch"))
	edit, err := p.editOf(want.Patch, text, false)
	if err != nil {
		return nil, err
	}
	// A file that the lock does not vouch for holds work that the new patch lacks.
	edit.backup = edit.old != nil && (pins[0].Patch == nil || pins[0].Patch.Hash != pin.PatchHash(edit.old))
	p.patches[want.Patch] = edit
	if len(text) == 0 {
		want.Patch = ""
	}
	p.Manifest.Set(name, want)
	return p.sync(ctx, change{ChangeOptions: opts, absorbed: map[string]skill.Files{name: edits.Edited}})
}

// filesToSave returns the skill as the patch is to make it, and says which
// added files that leaves out.
func (p *Project) filesToSave(edits LocalEdits, named []string) (skill.Files, error) {
	files, err := p.withNamed(edits, named)
	if err != nil {
		return nil, err
	}
	changes, err := patch.Changes(edits.Installed, files)
	if err != nil {
		return nil, err
	}
	left := edits.Added.Filter(func(f skill.File) bool {
		_, taken := files.Find(f.Path)
		return !taken
	})
	if len(left) > 0 {
		leftOut := diag.New(diag.CheckFailed, "added files go into a patch only when named, since they may hold secrets").
			WithDetails(left.Paths()...).WithHint("to include one: `skillpm patch %s FILE`", diag.Quote(edits.Name))
		if len(changes) == 0 {
			return nil, leftOut
		}
		p.ui().Warn(leftOut)
	}
	if deleted := files.Filter(func(f skill.File) bool { return !p.isInstalled(edits.Name, f.Path) }); len(deleted) > 0 {
		p.ui().Warn(diag.New(diag.CheckFailed, "deleted files go into a patch only when named; otherwise they are restored").
			WithDetails(deleted.Paths()...).WithHint("to keep one deleted: `skillpm patch %s FILE`", diag.Quote(edits.Name)))
	}
	if len(changes) == 0 && p.Manifest.Skills[edits.Name].Patch == "" {
		return nil, diag.New(diag.CheckFailed, "%s has no edits to save", edits.Name).
			WithHint("edit its files in %s first", p.disk.Show(path.Join(p.Manifest.Dir, edits.Name)))
	}
	return files, nil
}

// patchFor returns the patch that makes files of the locked skill.
func (p *Project) patchFor(ctx context.Context, locked lockfile.Pin, edits LocalEdits, files skill.Files) ([]byte, error) {
	files, err := p.ontoLocked(ctx, locked, edits, files)
	if err != nil {
		return nil, err
	}
	base, err := p.library.Base(ctx, locked)
	if err != nil {
		return nil, diag.About(locked.Name, err)
	}
	return patch.Diff(base, files)
}

// entryOf returns a locked skill's entry in the manifest, for a verb that
// must record something there.
func (p *Project) entryOf(locked lockfile.Pin, verb string) (manifest.Entry, error) {
	if want, ok := p.Manifest.Skills[locked.Name]; ok {
		return want, nil
	}
	parents := strings.Join(p.locks[0].Parents()[locked.Name], ", ")
	return manifest.Entry{}, diag.New(diag.Conflict, "cannot %s %s: it is here only as a dependency of %s", verb, locked.Name, parents).
		WithHint("give it an entry of its own first, with `skillpm add %s`", diag.Quote(locked.AsSource().String()))
}

// withNamed returns the edited files, with the named additions and deletions.
func (p *Project) withNamed(edits LocalEdits, named []string) (skill.Files, error) {
	files, folder := edits.Edited, filepath.Join(p.SkillsDir(), edits.Name)
	for _, typed := range named {
		// A path may be from the skill's folder, or from where the user is.
		name := path.Clean(filepath.ToSlash(typed))
		abs := typed
		if !filepath.IsAbs(abs) {
			abs = filepath.Join(p.opts.Dir, typed)
		}
		if rel, err := filepath.Rel(folder, abs); err == nil && filepath.IsLocal(rel) {
			name = filepath.ToSlash(rel)
		}
		covered := func(f skill.File) bool { return strings.HasPrefix(f.Path+"/", name+"/") }
		added := edits.Added.Filter(covered)
		if len(added)+len(files.Filter(covered)) == 0 {
			return nil, diag.New(diag.NotFound, "%s has no file %s", edits.Name, typed).WithHint("see what was added with `skillpm diff %s`", diag.Quote(edits.Name))
		}
		files = files.Filter(func(f skill.File) bool { return !covered(f) || p.isInstalled(edits.Name, f.Path) })
		for _, f := range added {
			files = files.With(f)
		}
	}
	return files, nil
}

func (p *Project) isInstalled(name, file string) bool {
	_, err := os.Lstat(filepath.Join(p.SkillsDir(), name, file))
	return err == nil
}

// ontoLocked carries edits over to the locked version, if they were made to
// an older one that a pull has since replaced in the lock.
func (p *Project) ontoLocked(ctx context.Context, locked lockfile.Pin, edits LocalEdits, files skill.Files) (skill.Files, error) {
	if edits.IsLocked {
		return files, nil
	}
	contents, errs := p.library.Load(ctx, []lockfile.Pin{locked})
	if errs[0] != nil {
		return nil, errs[0]
	}
	merged, conflict, err := p.library.Merge(ctx, edits.Installed, files, contents[0])
	if err == nil && conflict != nil {
		err = diag.New(diag.PatchConflict, "%s: the edits conflict with the locked version, %s", locked.Name, locked.Version).WithDetails(conflict...).
			WithHint("run `skillpm install --force`, which backs them up, then make them again")
	}
	return merged, err
}
