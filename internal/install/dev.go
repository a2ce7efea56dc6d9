package install

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/standin"
	"github.com/skillpm/skillpm/internal/worktree"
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
		}
	}
	var linkless []string
	hasLink := false
	for _, d := range t.others {
		if !d.serves(t.Skills[name]) || t.private.withholds(d, name) {
			continue
		}
		if t.isLinkless(d) {
			linkless = append(linkless, "the agent that reads "+t.show(d.name)+" does not follow links")
			continue
		}
		hasLink = true
		f := t.newFolder(d, name)
		if err := t.classify(f); err != nil {
			return nil, err
		} else if f.isServedByUser() {
			return cannot(diag.Occupied, t.show(f.name())+" is not skillpm's").WithHint("move it away"), nil
		}
		top, isInGit := t.gitOf(d).Top()
		if !isInGit {
			continue
		}
		if standin.HasSparsePatterns(top) {
			return cannot(diag.Conflict, "the checkout at "+top+" has sparse-checkout patterns of its own, so the link cannot be hidden from git"), nil
		}
		// Git may reach through a link that is in the place of a folder that it tracks.
		isCommitted := !t.Personal && d.link == manifest.Copy && t.vendors(name) && !t.private.has(name)
		if !isCommitted && f.holds == ourCopy {
			index, err := t.trackedAt(ctx, f)
			if err != nil {
				return nil, err
			}
			isCommitted = index.Has(path.Join(name, skill.FileName))
		}
		if isCommitted {
			return cannot(diag.Conflict, t.show(f.name())+" is a copy that git commits"), nil
		}
	}
	for _, why := range linkless {
		if !hasLink {
			return cannot(diag.Conflict, why), nil
		} else if name == t.Dev.Starting {
			t.warnings = append(t.warnings, diag.New(diag.Warning, "%s, so it keeps the installed %s", why, name).For(name))
		}
	}
	return nil, nil
}

// KeepsWorkingCopy reports whether the named skill's working copy stays on record.
func (p *Plan) KeepsWorkingCopy(name string) bool { return p.tree.devRecords[name] != "" }

// gitOf returns the repository that could commit d. For personal skills that is
// not the project's: it may be the user's dotfiles, behind a symlink.
func (t *Tree) gitOf(d *directory) worktree.Dir {
	if t.Personal {
		return worktree.Open(t.root.Abs(d.path))
	}
	return t.git
}

// trackedAt lists what git tracks at f, by paths relative to the agent's folder.
func (t *Tree) trackedAt(ctx context.Context, f *folder) (worktree.Index, error) {
	if !t.root.Exists(f.dir.path) {
		return nil, nil
	}
	return worktree.Open(t.root.Abs(f.dir.path)).Tracked(ctx, f.skill)
}

// isLinkless reports whether an agent that does not follow links reads d.
func (t *Tree) isLinkless(d *directory) bool {
	return slices.ContainsFunc(t.Dev.Linkless, func(name string) bool {
		p, err := t.root.Resolve(name)
		return err == nil && p == d.path
	})
}

// isLive reports whether f is to be a link to a working copy.
func (t *Tree) isLive(f *folder) bool {
	return f.role == linked && t.devLive[f.skill] && !t.isLinkless(f.dir)
}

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
	hide := p.HideStandIns
	if t.Personal {
		hide = p.hidePersonalLinks
	}
	if err = t.root.SetDevCopies(both); err == nil && len(t.devLive) > 0 {
		err = hide(ctx)
	}
	if err == nil {
		backup, err = p.commit(ctx)
	}
	if err != nil {
		return "", cmp.Or(err, t.root.SetDevCopies(before))
	}
	if t.Personal && len(before) > 0 {
		err = hide(ctx) // releases the links that no longer lead to a working copy
	}
	return backup, cmp.Or(err, t.root.SetDevCopies(t.devRecords))
}

// hidePersonalLinks hides the links to working copies from any repository that
// holds an agent's personal folder. It stages nothing that git does not track.
func (p *Plan) hidePersonalLinks(ctx context.Context) error {
	t := p.tree
	for _, d := range t.others {
		var links []standin.Copy
		for _, f := range d.folders {
			if !t.isLive(f) {
				continue
			}
			index, err := t.trackedAt(ctx, f)
			if err != nil {
				return err
			}
			link := standin.Copy{Path: f.skill, Receipt: path.Join(receiptsDir, f.skill+receiptSuffix)}
			if index.IsSymlink(f.skill) {
				link.Target = filepath.ToSlash(linkTarget(d.path, t.skills.path.Join(f.skill)))
			}
			links = append(links, link)
		}
		if err := standin.Sync(ctx, t.root.Abs(d.path), links); err != nil {
			return err
		}
	}
	return nil
}
