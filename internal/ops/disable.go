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

// Disable hides skills from agents. Each argument is a name, a glob or a source.
func Disable(ctx context.Context, w *Workspace, args []string, opts Options) (*Result, error) {
	return w.setReach(ctx, args, disabled, opts)
}

// Enable shows skills to agents. Each argument is a name, a glob or a source.
//
// With no load, it undoes Disable: an argument that selects disabled skills brings
// back those, to load as they did before. Any other makes its skills resident.
func Enable(ctx context.Context, w *Workspace, args []string, load manifest.Load, opts Options) (*Result, error) {
	switch load {
	case manifest.OnDemand:
		return w.setReach(ctx, args, onDemand, opts)
	case manifest.Always:
		return w.setReach(ctx, args, resident, opts)
	}
	if err := w.loadLock(ctx, needManifest); err != nil {
		return nil, err
	}
	req, entries := newRequest(opts, modeEdit), w.Manifest.Names()
	var restored, linked []string
	for _, arg := range args {
		names, err := w.selectSkills([]string{arg}, entries)
		if err != nil {
			return nil, err
		}
		before := len(restored)
		for _, name := range names {
			if e := w.Manifest.Skills[name]; e.Disabled {
				e.Disabled, restored = false, append(restored, name)
				req.set(name, e)
			}
		}
		if len(restored) == before {
			linked = append(linked, names...)
		}
	}
	if err := w.requestReach(req, distinct(linked), resident); err != nil {
		return nil, err
	}
	after := audiences(w.editedManifest(req), w.lock.Lock)
	restored = distinct(restored)
	unlisted := slices.DeleteFunc(slices.Clone(restored), func(name string) bool { return after[name].reach != onDemand })
	req.enables, req.shrinks = true, len(linked) == 0 && len(unlisted) == len(restored)
	result, err := w.apply(ctx, req)
	if err == nil && len(unlisted) > 0 {
		w.ui.Notef("On demand, as before: %s. To make a skill resident, run `skillpm enable%s --always NAME`.", diag.Abridge(unlisted, 5), w.scopeFlag())
	}
	return result, err
}

func (w *Workspace) setReach(ctx context.Context, args []string, to reach, opts Options) (*Result, error) {
	if err := w.loadLock(ctx, needManifest); err != nil {
		return nil, err
	}
	names, err := w.selectSkills(args, w.Manifest.Names())
	if err != nil {
		return nil, err
	}
	req := newRequest(opts, modeEdit)
	req.shrinks, req.enables = to != resident, to != disabled
	if err := w.requestReach(req, names, to); err != nil {
		return nil, err
	}
	return w.apply(ctx, req)
}

// requestReach adds to req the edits that give the named skills that reach.
func (w *Workspace) requestReach(req *request, names []string, to reach) error {
	for _, name := range names {
		req.mustHide[name] = to != resident
		if want, ok := w.Manifest.Skills[name]; ok {
			req.set(name, w.entryWith(want, to))
		} else if _, ok := w.lock.Skills[name]; !ok {
			err := w.errNotManaged(name)
			if w.isOwn(name) {
				err.Hint = "to keep a model from using it, put `disable-model-invocation: true` in its frontmatter"
			}
			return err
		}
	}
	after, requiredBy := audiences(w.editedManifest(req), w.lock.Lock), w.lock.Parents()
	for _, name := range names {
		// A dependency has no entry to change, but it may have followed the skills that require it.
		if after[name].reach != to {
			verb := map[reach]string{resident: "link", onDemand: "unlink", disabled: "disable"}[to]
			_, err := w.manifestEntry(lockfile.Pin{Name: name, Entry: w.lock.Skills[name]}, verb)
			return err
		}
		if parents := slices.DeleteFunc(requiredBy[name], func(parent string) bool { return after[parent].reach >= to }); len(parents) > 0 {
			w.ui.Warn(fmt.Errorf("%s is required by %s, which agents will still see", name, strings.Join(parents, ", ")))
		}
	}
	return nil
}

// entryWith returns e, changed to have that reach.
func (w *Workspace) entryWith(e manifest.Entry, r reach) manifest.Entry {
	switch e.Disabled = r == disabled; {
	case r == onDemand:
		e.Load = manifest.OnDemand
	case r == resident && w.Manifest.Load == manifest.OnDemand:
		e.Load = manifest.Always
	case r == resident && e.Load == manifest.OnDemand:
		e.Load = ""
	}
	return e
}

// checkHidden finds the disabled and on-demand skills that some agent would
// still list after the plan, through a link or a folder that is not skillpm's.
// The skills that have one cause share one error.
func (w *Workspace) checkHidden(m *manifest.Manifest, lock *lockfile.Lock, plan *install.Plan) (failures diag.Errors) {
	all := audiences(m, lock)
	for _, r := range []reach{disabled, onDemand} {
		names := withReach(all, r)
		if len(names) == 0 {
			continue
		}
		action := map[reach]string{disabled: "disabling it", onDemand: `"load": "on-demand"`}[r]
		for _, leak := range w.findLeaks(m, names, plan) {
			through, hint := w.FS.Show(leak.folder), leak.hint
			if name := leak.skills[0]; len(leak.skills) == 1 {
				through, hint = w.FS.Show(path.Join(leak.folder, name)), fmt.Sprintf("%s, or run `skillpm remove %s`", hint, diag.Quote(name))
			}
			err := diag.New(diag.Conflict, "%s would still load %s through %s, so %s has no effect", diag.Abridge(leak.agents, 3), diag.Abridge(leak.skills, 5), through, action)
			err.Skills = leak.skills
			failures = append(failures, err.WithHint("%s", hint))
		}
		for _, link := range plan.OutOfReach {
			if name := path.Base(link); all[name].reach == r {
				failures = append(failures, diag.New(diag.Conflict, "an agent would still load %s through %s, so %s has no effect", name, filepath.Join(w.Root, link), action).
					WithHint("set the variable that moves that folder, such as CLAUDE_CONFIG_DIR, as it was when you added the skill, and run the command again").For(name))
			}
		}
	}
	return failures
}

// A leak is a way in which agents reach skills that have no link from skillpm.
type leak struct {
	folder         string
	agents, skills []string
	hint           string
}

// findLeaks returns the first leak of each named skill that has one.
func (w *Workspace) findLeaks(m *manifest.Manifest, names []string, plan *install.Plan) (leaks []leak) {
	removed, agents, skillsDir := plan.Removals(), w.agentsByFolder(m), paths.Real(w.SkillsDir())
	for _, folder := range slices.Sorted(maps.Keys(agents)) {
		dir := paths.Real(filepath.Join(w.Root, folder))
		// A linked folder outside the project may hold another checkout's copy of a skill.
		isElsewhere := w.LeadsOutside(folder) && slices.Contains(w.agentFolders(m.AllAgents()), folder)
		names = slices.DeleteFunc(names, func(name string) bool {
			link := filepath.Join(dir, name)
			if _, missing := os.Lstat(link); dir != skillsDir && (missing != nil || removed[link] || !isElsewhere && !leadsTo(link, filepath.Join(skillsDir, name), removed)) {
				return false
			}
			if hint := w.howToHide(m, folder, name); len(leaks) == 0 || leaks[len(leaks)-1].hint != hint {
				leaks = append(leaks, leak{folder: folder, agents: agents[folder], hint: hint})
			}
			last := &leaks[len(leaks)-1]
			last.skills = append(last.skills, name)
			return true
		})
	}
	return leaks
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
