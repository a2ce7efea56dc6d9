package ops

import (
	"context"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/skill"
)

// warnOfTrackedSkills says that git still tracks skills whose entries keep them
// out of it. dir is the skills folder, relative to the project.
func (w *Workspace) warnOfTrackedSkills(ctx context.Context, dir string, c *change, req *request) {
	names := slices.DeleteFunc(c.manifest.Names(), func(name string) bool { return !c.manifest.Skills[name].Unvendored })
	if len(names) == 0 || req.DryRun || req.mode == modeLockOnly {
		return
	}
	index, err := worktree.Open(w.Root).Tracked(ctx, dir)
	if err != nil {
		w.ui.Warn(err)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !index.Has(path.Join(dir, name, skill.FileName)) })
	if len(names) == 0 {
		return
	}
	folders := []string{dir}
	for _, agent := range w.layout(c.manifest).Agents {
		folders = append(folders, agent.Folder)
	}
	var tracked []string
	for _, name := range names {
		for _, folder := range distinct(folders) {
			tracked = append(tracked, path.Join(folder, name), path.Join(folder, install.ReceiptPath(name)))
		}
	}
	w.ui.Warn(diag.New(diag.Warning, `git still tracks %s, despite "vendor": false`, diag.Abridge(names, 5)).
		WithHint("in the project's root, run `git rm -rq --cached --ignore-unmatch %s`; earlier commits keep the files", diag.Quote(tracked...)))
}
