package install

import (
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Tree is a project on disk, compared with a Target.
type Tree struct {
	Target
	root    *fstxn.Root
	content Content
	git     worktree.Dir
	tracked map[*directory]worktree.Index

	started time.Time // before any folder was scanned

	state     state
	stateFile fstxn.File

	skills     *directory
	others     []*directory // agents' folders, then those that are no longer in use
	formerDir  fstxn.Path   // the skills folder before "dir" changed, or ""
	outOfReach []string     // personal links in a folder that the environment no longer names
	own        []string     // the names of the user's own skills
	private    privacy
	index      indexFiles

	devRecords map[string]string // those of Dev.Copies that stay on record
	devLive    map[string]bool   // those of them that agents get

	noSymlinks bool       // agents get copies, because the OS denies symlinks
	clearing   []fstxn.Op // removals that the rest of the Tree takes as done
	warnings   []error
}

func newTree(root *fstxn.Root, target Target, content Content) (*Tree, error) {
	t := &Tree{Target: target, root: root, started: time.Now(), content: content, git: worktree.Open(root.Dir()), tracked: map[*directory]worktree.Index{}}
	if err := t.readState(); err != nil {
		return nil, err
	}
	dir, err := root.Resolve(target.Dir)
	if err == nil {
		t.skills, err = t.readDirectory(target.Dir, dir)
	}
	return t, err
}

func (t *Tree) show(name string) string { return t.root.Show(name) }

// Status reads everything that a plan for target depends on: the skills
// folder, the agents' folders and the generated files. It changes nothing.
func Status(ctx context.Context, root *fstxn.Root, target Target, content Content) (*Tree, error) {
	t, err := newTree(root, target, content)
	if err != nil {
		return nil, err
	}
	t.findFormerDir(ctx)
	names := slices.Concat(slices.Collect(maps.Keys(target.Skills)), t.recorded(t.skills))
	for _, read := range []func() error{
		func() error { return t.clearReplaced(t.skills) },
		func() error { return t.readSkills(ctx, names) },
		t.clearLeftovers,
		func() error { return t.readPrivacy(ctx) },
		func() error { return t.readAgents(ctx) },
		t.readGuides,
		t.readIndexFiles,
	} {
		if err := read(); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// SkillsStatus is Status for the folders of target.Skills alone. The Tree that
// it returns cannot make a whole Plan.
func SkillsStatus(ctx context.Context, root *fstxn.Root, target Target, content Content) (*Tree, error) {
	t, err := newTree(root, target, content)
	if err != nil {
		return nil, err
	}
	return t, t.readSkills(ctx, slices.Collect(maps.Keys(target.Skills)))
}

func (t *Tree) newFolder(d *directory, name string) *folder {
	wanted, ok := t.Skills[name]
	if !ok {
		wanted.Intent = t.Default
	}
	return &folder{Wanted: wanted, dir: d, skill: name, force: t.Force}
}

// readSkills examines the named folders of the skills folder, and finds the own skills.
func (t *Tree) readSkills(ctx context.Context, names []string) error {
	d := t.skills
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		f := t.newFolder(d, name)
		if f.Entry != nil {
			f.role, f.incoming = installed, t.Incoming[name]
		}
		d.folders = append(d.folders, f)
	}
	if err := parallel.Each(ctx, d.folders, t.scan); err != nil {
		return err
	}
	for _, f := range d.folders {
		// When "dir" moves into an agent's folder, each link makes way for its skill.
		if f.isWanted() && t.isOurLink(f) {
			t.clear(f)
		}
		if isOwn, err := t.hasBecomeOwn(ctx, f); err != nil {
			return err
		} else if isOwn {
			f.base, f.known, f.Previous = nil, nil, nil
		}
	}
	if err := t.examine(ctx, d.folders); err != nil {
		return err
	}
	d.findCaseTwins()
	t.own = t.skillsIn(d, func(name string) bool { return d.folder(name) != nil && d.folder(name).decide() != release })
	t.own = slices.AppendSeq(t.own, maps.Keys(t.incomingOwn()))
	slices.Sort(t.own)
	return nil
}

// hasBecomeOwn reports whether git has brought in a teammate's `remove --keep`,
// and left the receipt behind. With "vendor": false the receipt is untracked.
// If the merge also updated the skill, the receipt has a conflict.
func (t *Tree) hasBecomeOwn(ctx context.Context, f *folder) (bool, error) {
	if f.base == nil || f.Entry != nil && len(f.Previous) > 0 || !f.found.IsDir() || f.dir.isListed(f.skill) {
		return false, nil
	}
	index, err := t.trackedIn(ctx, f.dir)
	document, receipt := t.root.Name(f.path().Join(skill.FileName)), t.root.Name(f.receiptPath())
	isLeftBehind := index.IsUnmerged(receipt) || !index.Has(receipt) && len(f.Previous) == 0
	return isLeftBehind && index.Has(document) && !index.IsUnmerged(document), err
}

// clear removes what is at the folder's path, and goes on as if nothing were there.
func (t *Tree) clear(f *folder) {
	t.clearing = append(t.clearing, f.removeOp("."))
	f.found, f.holds = &fstxn.Snapshot{}, nothing
	delete(f.dir.entries, f.skill)
}

// clearLeftovers removes what a pull leaves of a skill that it deletes: a
// folder that holds only caches, which git did not track.
func (t *Tree) clearLeftovers() error {
	d := t.skills
	for _, link := range t.state.Links {
		name := path.Base(link)
		if e := d.entries[name]; e == nil || !e.IsDir() || d.folder(name) != nil || t.isOwn(name) {
			continue
		}
		f := t.newFolder(d, name)
		if err := t.scan(f); err != nil {
			return err
		}
		if f.found.IsEmpty() && len(f.userWorkIn(".")) == 0 {
			t.clear(f)
		}
	}
	return nil
}
