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
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// An occupant is what a skill's place in an agent's folder holds.
type occupant int

const (
	nothing   occupant = iota
	ourLink            // a link as skillpm writes it, to the skills folder, the former one or a working copy
	ourCopy            // a folder with a receipt
	usersLink          // the user's own symlink to this skill, which serves as well as ours, or a path in Takeover.Spared
	stranger           // anything else
)

// readAgents examines the agents' folders, and those that are no longer in use.
func (t *Tree) readAgents(ctx context.Context) error {
	if err := t.readDirectories(); err != nil {
		return err
	}
	visible := t.visibleSkills()
	for _, link := range t.outOfReach {
		if name := path.Base(link); t.Skills[name].Entry == nil && !visible[name] {
			t.warnings = append(t.warnings, diag.New(diag.Unmanaged, "%s is left behind, because the variable that named its folder has changed", t.show(link)).WithHint("delete it"))
		}
	}
	if err := t.readDev(ctx, visible); err != nil {
		return err
	}
	var all []*folder
	for _, d := range t.others {
		if err := t.clearReplaced(d); err != nil {
			return err
		}
		t.addFolders(d, visible)
		all = append(all, d.folders...)
	}
	if err := parallel.Each(ctx, all, t.classify); err != nil {
		return err
	}
	if err := t.adopt(ctx, all); err != nil {
		return err
	}
	t.chooseLinkMode(all)

	var copies []*folder
	originals := map[string]*version{}
	for _, f := range all {
		if f.role == linked && (f.dir.link == manifest.Copy || t.noSymlinks && !t.isLinked(f)) && f.holds != usersLink && !t.isLive(f) {
			if err := t.wantCopy(ctx, f, originals); err != nil {
				return err
			}
		}
		if f.isWanted() || f.holds == ourCopy || f.found.IsDir() && f.found.IsEmpty() {
			if err := t.learnFromOriginal(ctx, f, originals); err != nil {
				return err
			}
			copies = append(copies, f)
		}
	}
	if err := t.examine(ctx, copies); err != nil {
		return err
	}
	for _, d := range t.others {
		d.findCaseTwins()
	}
	t.warnOfStrandedSkills()
	return nil
}

// readDirectories fills in t.others. Two names that lead to one folder count once.
func (t *Tree) readDirectories() error {
	add := func(name string) (*directory, error) {
		p, err := t.resolveOutsideSkills(name, t.own)
		if err != nil || p == t.skills.path {
			return nil, err
		}
		if d := t.directory(p); d != nil {
			return d, nil
		}
		d, err := t.readDirectory(name, p)
		if err == nil {
			t.others = append(t.others, d)
		}
		return d, err
	}
	for _, agent := range t.Agents {
		d, err := add(agent.Folder)
		if err != nil {
			return err
		} else if d == nil {
			continue // the skills folder serves this agent
		}
		// Copies suit every agent that shares the folder, and links may not.
		if d.agents = append(d.agents, agent); d.link != manifest.Copy {
			d.link = agent.Link
		}
	}
	var former []string
	for _, name := range slices.Concat(t.state.Links, slices.Collect(maps.Keys(t.state.Copies))) {
		former = append(former, path.Dir(name))
	}
	if t.formerDir != "" {
		former = append(former, t.state.Dir)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(former))) {
		// skillpm cleans up only where it can still write.
		if _, err := add(name); err != nil && t.Personal {
			t.outOfReach = append(t.outOfReach, slices.DeleteFunc(slices.Clone(t.state.Links), func(link string) bool {
				_, err := os.Lstat(filepath.Join(t.root.Dir(), link))
				return path.Dir(link) != name || err != nil
			})...)
		}
	}
	return nil
}

func (t *Tree) directory(p fstxn.Path) *directory {
	if i := slices.IndexFunc(t.others, func(d *directory) bool { return d.path == p }); i >= 0 {
		return t.others[i]
	}
	return nil
}

// resolveOutsideSkills resolves a name that must not lead into a managed
// skill, nor into one of the given own skills.
func (t *Tree) resolveOutsideSkills(name string, own []string) (fstxn.Path, error) {
	p, err := t.root.Resolve(name)
	if err != nil || !p.IsBelow(t.skills.path) {
		return p, err
	}
	top, _, _ := strings.Cut(strings.TrimPrefix(string(p), string(t.skills.path)+"/"), "/")
	if slices.Contains(own, top) || t.Skills[top].Entry != nil {
		return "", diag.New(diag.UnsafePath, "%s leads into the skill %s, where skillpm will not write", t.show(name), top).
			WithHint("put it elsewhere, or change skills.json not to use it")
	}
	return p, nil
}

// visibleSkills returns the skills that agents should see.
func (t *Tree) visibleSkills() map[string]bool {
	visible := map[string]bool{}
	for _, name := range t.own {
		if err := skill.CheckFolderName(name); err != nil {
			t.warnings = append(t.warnings, diag.New(diag.InvalidSkill, "%q is not linked for agents, because some systems refuse its name: %v", name, err))
		} else {
			visible[name] = true
		}
	}
	for _, f := range t.skills.folders {
		if f.stays() && !f.Hidden {
			visible[f.skill] = true
		}
	}
	return visible
}

// addFolders lists the places in d that are wanted, or may hold something of skillpm's.
func (t *Tree) addFolders(d *directory, visible map[string]bool) {
	remembered := map[string]bool{}
	for _, link := range t.state.Links {
		remembered[link] = true
	}
	isWanted := func(name string) bool {
		return d.serves(t.Skills[name]) && visible[name] && !t.private.withholds(d, name)
	}
	isForOthers := func(name string) bool {
		return d.link != "" && t.Skills[name].Folders != nil && !d.serves(t.Skills[name])
	}

	names := t.recorded(d)
	for name := range visible {
		if isWanted(name) {
			names = append(names, name)
		}
	}
	// A link may be the user's if the folder is not an agent's, or the skill is private.
	for name, e := range d.entries {
		if !e.IsDir() && skill.CheckFolderName(name) == nil && (d.link != "" && !visible[name] || isForOthers(name) || remembered[path.Join(d.name, name)]) {
			names = append(names, name)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		f := t.newFolder(d, name)
		if f.Saved = nil; f.Intent == Release {
			f.Intent = t.Default
		}
		if isWanted(name) {
			if f.role = linked; t.isLive(f) && f.Intent == Incidental {
				f.Intent = Sync // an edited copy must not stay in the place of the link
			}
		} else if f.Intent == Incidental && (f.Hidden || isForOthers(name) || d.path == t.formerDir) {
			f.Intent = Sync // success would be false if this copy stayed
		}
		d.folders = append(d.folders, f)
	}
}

// classify finds out what is at a skill's place in an agent's folder.
func (t *Tree) classify(f *folder) error {
	if err := t.scan(f); err != nil {
		return err
	}
	// In the former skills folder, a listing may name a skill that was released.
	isListed := f.dir.isListed(f.skill) && (f.dir.path != t.formerDir || len(f.Previous) > 0)
	switch {
	case f.found.IsDir() && (f.base != nil || isListed):
		f.holds = ourCopy
	case f.found.IsEmpty():
		f.holds = nothing
	case t.Spared[f.path()]:
		f.holds = usersLink
	case t.isOurLink(f):
		f.holds = ourLink
	case (f.found.Link == "" || f.found.IsFolderLink()) && paths.Real(t.root.Abs(f.path())) == paths.Real(t.root.Abs(t.skills.path.Join(f.skill))):
		f.holds = usersLink
	default:
		f.holds = stranger
	}
	return nil
}

// linkTarget returns what a symlink in dir must hold to lead to target.
func linkTarget(dir, target fstxn.Path) string {
	rel, _ := filepath.Rel(string(dir), string(target))
	return rel
}

// linkedDir returns the folder that f links into, if f is a link as skillpm
// writes one: relative, as short as possible, and to a folder of its own name.
// Where git cannot make symlinks, it writes a text file that holds the target.
func linkedDir(f *folder) (fstxn.Path, bool) {
	target := f.found.Link
	if file, ok := f.found.File("."); ok && file.Size < 4096 {
		text, _ := file.Bytes()
		target = string(text)
	}
	p := f.dir.path.Join(filepath.ToSlash(target))
	return p.Dir(), target != "" && p.Base() == f.skill && filepath.FromSlash(target) == linkTarget(f.dir.path, p)
}

func (t *Tree) isOurLink(f *folder) bool {
	dir, ok := linkedDir(f)
	return ok && (dir == t.skills.path || dir == t.formerDir || dir == t.root.DevPath())
}

// isLinked reports whether f is a real symlink that opens as the skill's folder, or its working copy.
func (t *Tree) isLinked(f *folder) bool {
	return f.found.IsFolderLink() && filepath.FromSlash(f.found.Link) == t.linkTo(f)
}

// chooseLinkMode falls back to copies if a link is needed and the OS denies it.
func (t *Tree) chooseLinkMode(folders []*folder) {
	needsLink := func(f *folder) bool {
		yields := f.holds == usersLink || f.holds == stranger && f.Entry == nil
		return f.role == linked && f.dir.link == manifest.Symlink && !t.isLinked(f) && !yields
	}
	switch {
	case !slices.ContainsFunc(folders, needsLink):
	case t.Mode != Apply:
		t.noSymlinks = t.state.NoSymlinks
	case !t.root.CanSymlink():
		if t.noSymlinks = true; !t.state.NoSymlinks {
			t.warnings = append(t.warnings, t.warningOfCopies())
		}
	}
}

// wantCopy makes f a copy of its skill, as the plan leaves that.
func (t *Tree) wantCopy(ctx context.Context, f *folder, originals map[string]*version) (err error) {
	if f.role = copied; t.isOwn(f.skill) {
		f.role = copiedOwn
	}
	if f.holds == ourLink {
		t.clear(f)
	}
	f.want, err = t.original(ctx, f.skill, originals)
	return err
}

// learnFromOriginal tells a copy of every version that its skill has had.
func (t *Tree) learnFromOriginal(ctx context.Context, f *folder, originals map[string]*version) error {
	if original := t.skills.folder(f.skill); original != nil {
		f.known = append(f.known, original.known...)
		if original.want != nil {
			f.known = append(f.known, original.want)
		}
	}
	if f.role != linked || f.holds != ourCopy {
		return nil
	}
	// A copy that makes way for a link loses nothing if it equals its original.
	v, err := t.original(ctx, f.skill, originals)
	if v != nil {
		f.known = append(f.known, v)
	}
	return err
}

func (t *Tree) isOwn(name string) bool {
	_, ok := slices.BinarySearch(t.own, name)
	return ok
}

// original returns what a copy of the named skill should hold, or nil if that
// cannot be had. It reads each skill once, and remembers it in known.
func (t *Tree) original(ctx context.Context, name string, known map[string]*version) (v *version, err error) {
	if v, ok := known[name]; ok {
		return v, nil
	}
	var files skill.Files
	switch f := t.skills.folder(name); {
	case t.isOwn(name) && t.Incoming[name].From != "":
		files = t.Incoming[name].Files
	case t.isOwn(name):
		if files, err = t.content.Own(ctx, name); diag.CodeOf(err) == diag.GitFailed {
			return nil, err
		} else if err != nil {
			t.warnings = append(t.warnings, diag.New(diag.InvalidSkill, "%s is not copied to agents' folders: %v", name, err))
			files, err = nil, nil
		}
	case f.writes():
		v = f.want
	default:
		files = f.files()
	}
	if _, ok := files.Find(skill.FileName); ok {
		v, err = newVersion(header{}, files)
	}
	known[name] = v
	return v, err
}
