package install

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A privacy knows the private skills: own skills that git ignores. Nothing of
// a private skill may go into a file or link that would be committed.
type privacy struct {
	skills    []string
	unindexed []string            // all of skills, unless git ignores the index files too
	withheld  map[fstxn.Path]bool // their links and copies that git would commit
}

func (p privacy) has(name string) bool { return slices.Contains(p.skills, name) }

func (p privacy) withholds(d *directory, name string) bool { return p.withheld[d.path.Join(name)] }

// readPrivacy asks git which own skills it ignores, and where they may appear.
func (t *Tree) readPrivacy(ctx context.Context) (err error) {
	if t.Personal {
		return nil
	}
	asked := map[string][]string{} // the skill is private if git ignores any of these
	for _, name := range t.own {
		// A skill that is being released may be ignored by the block that this plan rewrites.
		// The takeover has asked about its skills already.
		if t.skills.folder(name) != nil && t.skills.isListed(name) || t.Incoming[name].From != "" {
			continue
		}
		if !t.skills.entries[name].IsDir() {
			asked[name] = []string{t.root.Name(t.skills.path.Join(name))}
		}
		// The folder may be a symlink to one elsewhere in the repository.
		target := paths.Real(t.root.Abs(t.skills.path.Join(name)))
		if top, ok := t.git.Top(); ok && paths.Contains(top, target) {
			rel, _ := filepath.Rel(t.root.Dir(), target)
			asked[name] = append(asked[name], path.Join(filepath.ToSlash(rel), skill.FileName))
		}
	}
	ignored, err := t.git.Ignored(ctx, slices.Concat(slices.Collect(maps.Values(asked))...))
	if err != nil {
		return err
	}
	t.private.skills = slices.DeleteFunc(slices.Clone(t.own), func(name string) bool {
		return !t.Private[name] && !slices.ContainsFunc(asked[name], func(file string) bool { return ignored[file] })
	})
	if len(t.private.skills) == 0 {
		return nil
	}

	indexFiles, links := t.committedIndexFiles(), t.privateLinks()
	if ignored, err = t.git.Ignored(ctx, slices.AppendSeq(slices.Clone(indexFiles), maps.Values(links))); err != nil {
		return err
	}
	if slices.ContainsFunc(indexFiles, func(file string) bool { return !ignored[file] }) {
		t.private.unindexed = t.private.skills
	}
	t.private.withheld = map[fstxn.Path]bool{}
	isLinked, unignored := map[string]bool{}, map[string][]string{}
	for p, name := range links {
		t.private.withheld[p] = !ignored[name] && !t.Private[p.Base()]
		isLinked[p.Base()] = isLinked[p.Base()] || !t.private.withheld[p]
		unignored[p.Base()] = append(unignored[p.Base()], t.root.Name(p))
	}
	for _, name := range t.private.skills {
		if len(links) > 0 && !isLinked[name] {
			t.warnings = append(t.warnings, diag.New(diag.Unmanaged, "git ignores your skill %s, so skillpm leaves it out of every link and index that would be committed", name).
				WithHint("to have it linked, ignore %s too", strings.Join(slices.Sorted(slices.Values(unignored[name])), " and ")))
		}
	}
	return nil
}

// committedIndexFiles lists the files that hold the index and are meant to be committed.
func (t *Tree) committedIndexFiles() []string {
	names := slices.Clone(t.Into)
	if t.Vendor {
		names = append(names, path.Join(t.Dir, IndexFile))
	}
	var resolved []string
	for _, name := range names {
		if p, err := t.root.Resolve(name); err == nil { // readIndexFiles reports the error
			resolved = append(resolved, t.root.Name(p))
		}
	}
	return resolved
}

// privateLinks returns the name to ask git about for each link or copy that a
// private skill could get.
func (t *Tree) privateLinks() map[fstxn.Path]string {
	links := map[fstxn.Path]string{}
	for _, agent := range t.Agents {
		if agent.OnRequest {
			continue
		}
		dir, err := t.root.Resolve(agent.Folder)
		if err != nil || dir == t.skills.path {
			continue // readAgents reports the error
		}
		for _, name := range t.private.skills {
			p := dir.Join(name)
			links[p] = t.root.Name(p)
			// A pattern for folders matches a copy. Git refuses a slash after a symlink.
			if _, notLink := os.Readlink(t.root.Abs(p)); agent.Link == manifest.Copy && notLink != nil {
				links[p] += "/"
			}
		}
	}
	return links
}
