package ops

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/guide"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// agentsByFolder returns the agents that read each folder: m's agents first,
// then any other known agent whose folder exists. The folders are relative to
// the project.
func (w *Workspace) agentsByFolder(m *manifest.Manifest) map[string][]string {
	agents, named := map[string][]string{}, m.AllAgents()
	for _, agent := range named {
		for _, folder := range w.FoldersReadBy(agent) {
			agents[folder] = append(agents[folder], string(agent))
		}
	}
	for _, t := range manifest.Targets() {
		if slices.Contains(named, t.Agent) || !w.Personal && !project.IsAgentsOnly(t.Folder) {
			continue
		}
		for _, folder := range w.FoldersReadBy(t.Agent) {
			if _, err := os.Lstat(filepath.Join(w.Root, folder)); err == nil || folder == m.Dir {
				agents[folder] = append(agents[folder], string(t.Agent))
			}
		}
	}
	return agents
}

// skillsIn lists, in order, the folders in dir that hold a SKILL.md. A hidden
// one, such as Codex's .system, is the agent's own.
func skillsIn(dir string) []string {
	names, _ := fs.Glob(os.DirFS(dir), "[^.]*/"+skill.FileName) // only a bad pattern is an error
	for i, file := range names {
		names[i] = path.Dir(file)
	}
	return names
}

// unmanagedIn lists the skills in an agent's folder that are neither links to
// the skills folder or a working copy, nor linked from it, nor copies from it.
func (w *Workspace) unmanagedIn(folder string) []string {
	dir := filepath.Join(w.Root, folder)
	copies := sync.OnceValue(func() []string { return install.Recorded(w.FS, folder) })
	return slices.DeleteFunc(skillsIn(dir), func(name string) bool {
		file := filepath.Join(dir, name, skill.FileName)
		isIn := func(dir string) bool { return isSameFile(file, filepath.Join(dir, name, skill.FileName)) }
		if isIn(w.SkillsDir()) || isIn(w.FS.Abs(w.FS.DevPath())) || w.isGuide(file) {
			return true
		}
		_, isCopy := slices.BinarySearch(copies(), name)
		return isCopy
	})
}

// warnOfUnmanaged names the skills that agents load from their own folders.
func (w *Workspace) warnOfUnmanaged() {
	var unmanaged []string
	for _, folder := range slices.Sorted(maps.Keys(w.agentsByFolder(w.Manifest))) {
		for _, name := range w.unmanagedIn(folder) {
			unmanaged = append(unmanaged, w.FS.Show(path.Join(folder, name)))
		}
	}
	if len(unmanaged) > 0 {
		w.ui.Warn(diag.New(diag.Unmanaged, "agents also load skills that skillpm does not manage: %s", diag.Abridge(unmanaged, 8)).
			WithHint("take them over with `skillpm import`"))
	}
}

// isGuide reports whether the SKILL.md at that path is this project's guide skill.
func (w *Workspace) isGuide(file string) bool {
	if filepath.Base(filepath.Dir(file)) != w.guide(w.Manifest).Name() {
		return false
	}
	data, _ := os.ReadFile(file) // an unreadable file is no guide
	return guide.IsGenerated(data)
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// warnOfForeign names the lock's entries from `npx skills`.
func (w *Workspace) warnOfForeign() {
	if names := slices.Sorted(maps.Keys(w.lock.Foreign)); len(names) > 0 {
		w.ui.Warn(diag.New(diag.Unmanaged, "the lock has entries from `npx skills`, which are kept but not installed: %s", diag.Abridge(names, 8)).
			WithHint("move them over with `skillpm import`"))
	}
}

// checkNotOverwritten fails if the lock has an entry from `npx skills` where the
// manifest needs one of ours. That tool replaces the entry of any skill that it installs.
func (w *Workspace) checkNotOverwritten() error {
	names := slices.DeleteFunc(w.Manifest.Names(), func(name string) bool { return w.lock.Foreign[name] == nil || len(w.lock.Entries(name)) > 0 })
	if len(names) == 0 {
		return nil
	}
	err := diag.New(diag.Occupied, "the lock has entries from `npx skills` in place of the pins of these skills in %s: %s", manifest.FileName, diag.Abridge(names, 8))
	err.Skills = names
	return err.WithHint("if `npx skills` overwrote them, restore the lock from git with `git checkout HEAD -- %s` and run `skillpm install --force`; "+
		"to keep what it installed instead, run `skillpm import`", diag.Quote(w.FS.Show(lockfile.FileName)))
}

// errForeignName returns the error for a skill whose name an entry from `npx skills` has.
func (w *Workspace) errForeignName(name string) error {
	if _, ok := w.Manifest.Skills[name]; ok {
		return w.checkNotOverwritten()
	}
	return diag.About(name, diag.New(diag.Occupied, "the lock has an entry of that name from `npx skills`").
		WithHint("move it over with `skillpm import`, or install this one under another name"))
}
