package ops

import (
	"context"
	"os"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/patch"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// LocalEdits is what the user has done to an installed skill.
type LocalEdits struct {
	Name      string
	Installed skill.Files // as skillpm put them there
	install.Edits
	isLocked bool // Installed is the locked version, not an earlier one
}

// Diff returns the edits to the named skills, or to all. It leaves out skills
// that have none.
func Diff(ctx context.Context, w *Workspace, names []string) ([]LocalEdits, error) {
	if err := w.loadLock(ctx, needManifest); err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = w.lock.Names()
	}
	tree, err := w.skillsStatus(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		_, isLocked := w.lock.Skills[name]
		if _, hasReceipt := tree.InstalledEntry(name); !isLocked && !hasReceipt {
			return nil, w.errNotManaged(name)
		}
	}
	var all []LocalEdits
	for _, s := range tree.PlanSkills().Skills {
		if len(s.Found) == 0 || s.Outcome == install.Installed {
			continue
		}
		edits, err := w.localEdits(ctx, tree, s.Name)
		if err != nil {
			return nil, err
		}
		if changes, err := patch.Changes(edits.Installed, edits.Edited); err != nil {
			return nil, err
		} else if len(changes)+len(edits.Added)+len(edits.Deleted) > 0 {
			all = append(all, edits)
		}
	}
	return all, nil
}

// localEdits compares a skill's folder with the version that was installed there.
func (w *Workspace) localEdits(ctx context.Context, tree *install.Tree, name string) (_ LocalEdits, err error) {
	pin := lockfile.Pin{Name: name, Entry: w.lock.Skills[name]}
	earlier, isEarlier := tree.InstalledEntry(name)
	if isEarlier {
		pin.Entry = earlier
	}
	load := w.fetcher.Load
	if pin.Source == "" {
		load = w.fetcher.Cached // the record says what was installed, but not from where
	}
	contents, errs := load(ctx, []lockfile.Pin{pin})
	if errs[0] != nil && isEarlier {
		return LocalEdits{}, diag.New(diag.ContentGone, "%s was installed from an earlier lock, and that version cannot be had to compare with", name).
			WithDetails(errs[0].Error()).WithHint("run `skillpm install --force`, which backs your edits up")
	} else if errs[0] != nil {
		return LocalEdits{}, errs[0]
	}
	edits := LocalEdits{Name: name, Installed: contents[0], isLocked: !isEarlier}
	edits.Edits, err = tree.Edits(name, edits.Installed)
	return edits, err
}

// isInstalled reports whether anything is at the path file in a skill's folder.
func (w *Workspace) isInstalled(name, file string) bool {
	_, err := os.Lstat(filepath.Join(w.SkillsDir(), name, file))
	return err == nil
}
