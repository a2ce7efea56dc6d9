package ops

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// SetDisabled hides skills from the index and from agents, or shows them again.
func SetDisabled(ctx context.Context, w *Workspace, names []string, disabled bool, opts Options) (*Result, error) {
	if err := w.loadLock(ctx, needManifest); err != nil {
		return nil, err
	}
	req := newRequest(opts, modeEdit)
	requiredBy := w.lock.Parents()
	for _, name := range names {
		want, isWanted := w.Manifest.Skills[name]
		e, isLocked := w.lock.Skills[name]
		switch {
		case isWanted:
			want.Disabled = disabled
			req.set(name, want)
		case !isLocked:
			err := w.errNotManaged(name)
			if w.isOwn(name) {
				err.Hint = "to keep a model from using it, put `disable-model-invocation: true` in its frontmatter"
			}
			return nil, err
		case disabled:
			_, err := w.manifestEntry(lockfile.Pin{Name: name, Entry: e}, "disable")
			return nil, err
		}
		if parents := requiredBy[name]; disabled && len(parents) > 0 {
			w.ui.Warn(fmt.Errorf("%s is required by %s, which agents will still see", name, strings.Join(parents, ", ")))
		}
	}
	if disabled {
		req.mustHide = names
	}
	return w.apply(ctx, req)
}

// checkHidden returns an error for each disabled skill that some agent would
// still load after the plan, through a link or a folder that is not skillpm's.
func (w *Workspace) checkHidden(m *manifest.Manifest, plan *install.Plan) (failures diag.Errors) {
	disabled := slices.DeleteFunc(m.Names(), func(name string) bool { return !m.Skills[name].Disabled })
	if len(disabled) == 0 {
		return nil
	}
	removed, agents := plan.Removals(), w.agentsByFolder(m)
	for _, name := range disabled {
		installed := filepath.Join(paths.Real(w.SkillsDir()), name)
		for _, folder := range slices.Sorted(maps.Keys(agents)) {
			link := filepath.Join(w.Root, folder, name)
			_, missing := os.Stat(link)
			// A linked folder outside the project may hold another checkout's copy of the skill.
			isElsewhere := missing == nil && w.LeadsOutside(folder) && slices.Contains(w.agentFolders(m.AllAgents()), folder)
			if isElsewhere || leadsTo(link, installed, removed) {
				failures = append(failures, diag.New(diag.Conflict, "%s would still load %s through %s, so disabling it has no effect",
					diag.Abridge(agents[folder], 3), name, w.FS.Show(path.Join(folder, name))).
					WithHint("%s, or run `skillpm remove %s`", w.howToHide(m, folder, name), diag.Quote(name)).For(name))
				break
			}
		}
		for _, link := range plan.OutOfReach {
			if path.Base(link) == name {
				failures = append(failures, diag.New(diag.Conflict, "an agent would still load %s through %s, so disabling it has no effect", name, filepath.Join(w.Root, link)).
					WithHint("set the variable that moves that folder, such as CLAUDE_CONFIG_DIR, as it was when you added the skill, and run the command again").For(name))
			}
		}
	}
	return failures
}

// howToHide says how to stop the agents of a folder from reaching the named skill.
func (w *Workspace) howToHide(m *manifest.Manifest, folder, name string) string {
	switch {
	case w.LeadsOutside(folder):
		return fmt.Sprintf("%s leads outside the project, so replace that symlink with a real folder", folder)
	case path.Clean(folder) == path.Clean(m.Dir):
		return fmt.Sprintf(`set "dir" in %s to a folder that agents do not read`, manifest.FileName)
	case paths.Real(filepath.Join(w.Root, folder)) == paths.Real(w.SkillsDir()):
		return fmt.Sprintf("%s and %s are one folder, so replace the symlink between them with a real folder", w.FS.Show(folder), w.FS.Show(m.Dir))
	}
	return "delete the link " + w.FS.Show(path.Join(folder, name))
}

// leadsTo reports whether link is target, or leads there through symlinks that stay.
func leadsTo(link, target string, removed map[string]bool) bool {
	const maxHops = 40
	for range maxHops {
		if link = filepath.Join(paths.Real(filepath.Dir(link)), filepath.Base(link)); link == target {
			return true
		}
		next, err := os.Readlink(link)
		if err != nil || removed[link] {
			break
		}
		if !filepath.IsAbs(next) {
			next = filepath.Join(filepath.Dir(link), next)
		}
		link = filepath.Clean(next)
	}
	return false
}
