package install

import (
	"context"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/standin"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// isStandIn reports whether the plan leaves a copy in f that the manifest does
// not ask for: one that takes the place of a link because the OS denies
// symlinks, or that did so and stays for its edits. A stand-in belongs to this
// machine, so no committed file may mention it.
func (p *Plan) isStandIn(f *folder) bool {
	d := f.dir
	if d == p.tree.skills || d.link == manifest.Copy || d.path == p.tree.formerDir && d.link == "" {
		return false
	}
	return f.keepsCopy() && (f.isWanted() || !d.isListed(f.skill))
}

// HideStandIns makes git see links where copies, or links to working copies,
// stand in for them, and stop doing so where they no longer do. Call it after committing a [Tree.Plan].
func (p *Plan) HideStandIns(ctx context.Context) error {
	t := p.tree
	var copies []standin.Copy
	for _, d := range t.others {
		for _, f := range d.folders {
			// Without vendoring, the committed .gitignore covers links and copies alike.
			// A link to a working copy is always hidden, since it outlasts a change of branch.
			if (!t.vendors(f.skill) || !p.isStandIn(f)) && !t.isLive(f) {
				continue
			}
			c := standin.Copy{Path: t.root.Name(f.path()), Receipt: t.root.Name(f.receiptPath())}
			if f.role != unwanted && !t.private.has(f.skill) {
				c.Target = filepath.ToSlash(linkTarget(d.path, t.skills.path.Join(f.skill)))
			}
			copies = append(copies, c)
		}
	}
	return standin.Sync(ctx, t.root.Dir(), copies)
}

// warningOfCopies says that copies stand in for links, and what git will see.
func (t *Tree) warningOfCopies() error {
	warning := diag.New(diag.NoSymlinks, "symlinks cannot be made here, so the agents' folders get copies")
	if !t.Vendor || t.Personal {
		return warning
	}
	if _, ok := t.git.Top(); !ok {
		return warning.WithHint("if you put this project in git, run `skillpm install` before the first commit, so that it holds links and not the copies")
	}
	return warning.WithDetails("commits will still hold links: skillpm stages them, and hides the copies from git with a sparse checkout")
}

// errTextLink returns an error if the folder of that name is the user's own
// symlink, which git checked out as a text file. Copies cannot stand in for it.
func (t *Tree) errTextLink(name string) error {
	file, _ := t.root.ReadFile(name)
	if len(file.Data) == 0 || !t.root.Exists(file.Path.Dir().Join(string(file.Data))) {
		return nil
	}
	return diag.New(diag.Occupied, "%s is a symlink to %s that git checked out as a text file", t.show(name), file.Data).
		WithHint("to make it a real folder for the whole team, run `git rm %s` and `skillpm install`, then commit", diag.Quote(t.show(name)))
}
