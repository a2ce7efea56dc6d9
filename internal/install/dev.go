package install

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/standin"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// This file leads agents to working copies.
//
// The record of a working copy is a symlink to it in [fstxn.DevDir]. Each agent's
// link leads to that record, and git sees the usual link in its place. So no
// link that git could see names a path on this machine, and a plan never has a
// reason to look inside a working copy. The skill's own folder stays as locked.

// Dev says which skills agents take from working copies.
type Dev struct {
	// Copies holds the absolute path of each skill's working copy.
	Copies map[string]string
	// Starting names the one that the command is about. If agents cannot use it,
	// the plan fails. Any other is only suspended.
	Starting string
	// Linkless names the folders of the agents that do not follow links.
	Linkless []string
}

// readDev decides which working copies stay on record, and which of those agents get.
func (t *Tree) readDev(ctx context.Context, visible map[string]bool) error {
	t.devRecords, t.devLive = map[string]string{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(t.Dev.Copies)) {
		if s := t.Skills[name]; s.Entry == nil && (!t.isOwn(name) || s.Intent == Release) {
			t.warnings = append(t.warnings, diag.New(diag.Warning, "%s leaves the project, so agents stop using its working copy at %s", name, t.Dev.Copies[name]).For(name))
			continue
		}
		t.devRecords[name] = t.Dev.Copies[name]
		obstacle, err := t.devObstacle(ctx, name, visible[name])
		switch {
		case err != nil:
			return err
		case obstacle == nil:
			t.devLive[name] = true
		case name == t.Dev.Starting:
			return obstacle
		default:
			t.warnings = append(t.warnings, obstacle)
		}
	}
	return nil
}

// devObstacle returns the reason that some agent could not use the named
// skill's working copy, or nil.
func (t *Tree) devObstacle(ctx context.Context, name string, isVisible bool) (*diag.Error, error) {
	cannot := func(code diag.Code, why string) *diag.Error {
		return diag.New(code, "agents cannot use a working copy of %s, because %s", name, why).For(name).
			WithHint("edit %s instead; `skillpm patch` keeps the edits to a managed skill", t.show(path.Join(t.Dir, name)))
	}
	if name == t.Dev.Starting && (t.Mode == Apply && !t.root.CanSymlink() || t.Mode != Apply && t.state.NoSymlinks) {
		return cannot(diag.NoSymlinks, "symlinks cannot be made here"), nil
	}
	if !isVisible {
		return nil, nil
	}
	for _, agent := range t.Agents {
		p, err := t.root.Resolve(agent.Folder)
		switch {
		case err != nil:
			return nil, err
		case p == t.skills.path:
			return cannot(diag.Conflict, "they read "+t.show(agent.Folder)+", which is the skills folder itself"), nil
		case slices.Contains(t.Dev.Linkless, agent.Folder) && agent.serves(t.Skills[name]):
			return cannot(diag.Conflict, "the agent that reads "+t.show(agent.Folder)+" does not follow links"), nil
		}
	}
	_, isInGit := t.git.Top()
	for _, d := range t.others {
		if !d.serves(t.Skills[name]) || t.private.withholds(d, name) {
			continue
		}
		f := t.newFolder(d, name)
		if err := t.classify(f); err != nil {
			return nil, err
		} else if f.isServedByUser() {
			return cannot(diag.Occupied, t.show(f.name())+" is not skillpm's").WithHint("move it away"), nil
		}
		if t.Personal || !isInGit {
			continue
		}
		if standin.HasSparsePatterns(t.root.Dir()) {
			return cannot(diag.Conflict, "this checkout has sparse-checkout patterns of its own, so the link cannot be hidden from git"), nil
		}
		// Git may reach through a link that is in the place of a folder that it tracks.
		isCommitted := d.link == manifest.Copy && t.vendors(name) && !t.private.has(name)
		if !isCommitted && f.holds == ourCopy {
			index, err := t.trackedIn(ctx, d)
			if err != nil {
				return nil, err
			}
			isCommitted = index.Has(t.root.Name(f.path().Join(skill.FileName)))
		}
		if isCommitted {
			return cannot(diag.Conflict, t.show(f.name())+" is a copy that git commits"), nil
		}
	}
	return nil, nil
}

// isLive reports whether f is to be a link to a working copy.
func (t *Tree) isLive(f *folder) bool { return f.role == linked && t.devLive[f.skill] }

// linkTo returns what the link at f is to hold.
func (t *Tree) linkTo(f *folder) string {
	if t.isLive(f) {
		return linkTarget(f.dir.path, t.root.DevPath().Join(f.skill))
	}
	return linkTarget(f.dir.path, t.skills.path.Join(f.skill))
}

// Commit carries out the plan, or changes nothing. It returns the folder that
// backups went to, or "". The caller holds the project's exclusive lock.
//
// A working copy is recorded, and its links are hidden from git, before they are
// made. It is forgotten only once they are gone. So after a crash, the next
// install finds a whole record or none, and makes the links match.
func (p *Plan) Commit(ctx context.Context) (backup string, err error) {
	t := p.tree
	if t.devRecords == nil { // the plan is only for receipts
		return p.commit(ctx)
	}
	before := t.root.DevCopies()
	both := maps.Clone(before)
	maps.Copy(both, t.devRecords)
	if err = t.root.SetDevCopies(both); err == nil && len(t.devLive) > 0 && !t.Personal {
		err = p.HideStandIns(ctx)
	}
	if err == nil {
		backup, err = p.commit(ctx)
	}
	if err != nil {
		return "", cmp.Or(err, t.root.SetDevCopies(before))
	}
	return backup, t.root.SetDevCopies(t.devRecords)
}
