package install

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Plan is a set of changes to a project.
type Plan struct {
	Skills []SkillStatus // every managed skill, and those that stop being managed
	Own    []string      // the user's own skills
	// Incoming holds the files of those of Own that are not in the skills folder yet.
	Incoming map[string]skill.Files
	// Unindexed lists the own skills that must stay out of the index files.
	Unindexed []string
	// Drift lists the links, copies and generated files that are not as they
	// should be. The plan fixes all of them but EditedCopies.
	Drift        []Change
	EditedCopies []Change
	// OutOfReach lists personal links in a folder that an environment variable
	// has since moved. skillpm remembers them, but cannot change them.
	OutOfReach []string
	// Receipts names the folder of committed receipts, if the plan changes it.
	Receipts string
	Warnings []error

	tree  *Tree
	ops   []fstxn.Op
	state state
	// upkeep holds the ops for receipts. A read-only project works without them.
	upkeep []fstxn.Op
	// converted lists the files whose line ends the plan restores.
	converted []string
}

// An Outcome is what a plan does to a skill.
type Outcome string

// The outcomes.
const (
	Unchanged Outcome = "unchanged"
	Relocked  Outcome = "locked" // only its lock entry changes
	Installed Outcome = "installed"
	Replaced  Outcome = "replaced" // by another version
	Restored  Outcome = "restored"
	Removed   Outcome = "removed"
	Released  Outcome = "released" // it becomes an own skill
	Adopted   Outcome = "own"      // an agent's copy becomes an own skill
	LeftAlone Outcome = "edited"
)

// A SkillStatus says how a skill stands, and what the plan does to it. Its
// paths are as messages print them.
type SkillStatus struct {
	Name    string
	Outcome Outcome
	Found   []Change // how the folder differs from the wanted version
	Left    []Change // the part of Found that the plan leaves, because it is the user's work
	Hint    string   // what the user can do about Left
	// Restored lists the deleted files that the plan brings back.
	Restored []string

	// Files are the skill's files as the plan leaves them, without added ones.
	// They are nil if the skill stops being managed.
	Files    skill.Files
	Verified bool // Files have the locked hash
	// Fingerprint is set if Files are on disk already, and metadata would show a change to them.
	Fingerprint Fingerprint
}

// Plan decides what to change. It does no I/O. It fails if a change would lose
// the user's work, unless the mode is Inspect.
func (t *Tree) Plan() (*Plan, error) {
	p := t.emptyPlan()
	p.ops = slices.Clone(t.clearing)
	p.state = state{Dir: t.Dir, Into: t.state.Into, Links: slices.Clone(t.outOfReach), NoSymlinks: t.noSymlinks, Skills: map[string]legacyRecord{}, Copies: map[string]legacyRecord{}}
	if err := t.refusal(); err != nil && t.Mode != Inspect {
		return nil, err
	}
	for _, f := range t.skills.folders {
		status := p.planFolder(f)
		p.warnOfUnwritable(f)
		// A receipt with no folder and no lock entry is not worth a mention.
		if _, named := t.Skills[f.skill]; named || f.found.Exists() {
			p.Skills = append(p.Skills, status)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Incoming)) {
		p.ops = append(p.ops, t.Incoming[name].putFolder(t.skills.path.Join(name), nil))
	}
	for _, d := range t.others {
		for _, f := range d.folders {
			p.planAgentFolder(f)
		}
		if err := p.planGuide(d.guide); err != nil {
			return nil, err
		}
	}
	for _, d := range append([]*directory{t.skills}, t.others...) {
		p.planReceipts(d)
		if err := p.planGitFiles(d); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// PlanSkills returns a plan for the skills folder alone, to be read and not committed.
func (t *Tree) PlanSkills() *Plan {
	p := t.emptyPlan()
	for _, f := range t.skills.folders {
		p.Skills = append(p.Skills, p.planFolder(f))
	}
	return p
}

func (t *Tree) emptyPlan() *Plan {
	return &Plan{tree: t, state: t.state, Own: t.own, Incoming: t.incomingOwn(), Unindexed: t.private.unindexed, OutOfReach: t.outOfReach, Warnings: slices.Clone(t.warnings)}
}

// planFolder plans a folder that holds a skill's files, or did.
func (p *Plan) planFolder(f *folder) SkillStatus {
	t := p.tree
	whole := func(kind ChangeKind, name string) []Change { return []Change{{kind, t.show(name)}} }
	s := SkillStatus{Name: f.skill, Found: t.shown(f, f.changes)}
	if f.stays() {
		s.Files = f.files()
		s.Verified = f.writes() && f.want != nil && f.want.files != nil
	}
	if s.Verified {
		s.Fingerprint = f.fingerprint
	}
	switch f.decide() {
	case write:
		p.planWrite(f, &s)
	case overwrite:
		s.Outcome = Installed
		p.ops = append(p.ops, fstxn.BackUp(f.path()), f.incoming.putFolder(f.path(), f.want.files))
	case remove:
		s.Outcome, s.Found = Removed, nil
		if f.found.Exists() {
			s.Found = whole(Stale, f.name())
			p.planRemoval(f)
		}
	case release:
		s.Outcome, s.Found = Released, nil
	case refuseOccupied:
		s.Found = whole(InTheWay, f.obstacle())
		s.Outcome, s.Left, s.Hint = LeftAlone, s.Found, t.errOccupied(f).Hint
	case leave, refuseEdited:
		if !f.isWanted() {
			s.Found = t.shownAll(f, f.edits())
		}
		s.Outcome, s.Left, s.Hint = LeftAlone, s.Found, t.editsHint(f)
	}
	return s
}

func (p *Plan) planWrite(f *folder, s *SkillStatus) {
	t := p.tree
	if s.Left = t.shown(f, slices.DeleteFunc(slices.Clone(f.changes), func(c Change) bool { return !f.keepsAdded(c) })); len(s.Left) > 0 {
		s.Hint = t.editsHint(f)
	}
	var ops []fstxn.Op
	if f.want != nil {
		ops = f.writeOps()
		p.ops = append(p.ops, ops...)
	}
	isStale := slices.ContainsFunc(f.changes, func(c Change) bool { return c.Kind == Stale })
	switch {
	case f.found.IsEmpty():
		s.Outcome, s.Found = Installed, []Change{{Missing, t.show(f.name())}}
		return
	case len(ops) == 0 && f.want != nil:
		s.Outcome = Unchanged
	case f.isOtherVersion() || isStale:
		s.Outcome = Replaced
	default:
		s.Outcome = Restored
	}
	for _, c := range f.changes {
		if c.Kind == Missing && (f.base == nil && s.Outcome == Restored || f.base != nil && f.base.has(c.Path)) {
			s.Restored = append(s.Restored, t.show(path.Join(f.name(), c.Path)))
		} else if c.Kind == LineEnds {
			p.converted = append(p.converted, t.root.Name(f.path().Join(c.Path)))
		}
	}
}

func (p *Plan) planRemoval(f *folder) {
	p.ops = append(p.ops, f.removeOp("."))
	// Edits were reported as a conflict first, but nothing has named these yet.
	var dirs []string
	for _, name := range f.userWorkIn(".") {
		if dir := skill.ToolArtifactOf(name); dir != "" {
			dirs = append(dirs, p.tree.show(path.Join(f.name(), dir)))
		}
	}
	if dirs = slices.Compact(slices.Sorted(slices.Values(dirs))); len(dirs) > 0 {
		p.Warnings = append(p.Warnings, diag.New(diag.LocalEdits, "%s goes to a backup, because your work may be in %s", p.tree.show(f.name()), diag.Abridge(dirs, 5)))
	}
}

// shown returns the changes that the user should hear of, with their whole
// paths. If the wanted version is unknown, it can only name the folder.
func (t *Tree) shown(f *folder, changes []Change) []Change {
	if f.isWanted() && f.want == nil && len(changes) == len(f.changes) && !f.found.IsEmpty() {
		if f.base == nil {
			return []Change{{Modified, t.show(f.name())}}
		}
		changes = append(slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Kind == Stale }), Change{Stale, "."})
	}
	return t.shownAll(f, slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Kind == Added && f.accepts(c.Path) }))
}

func (t *Tree) shownAll(f *folder, changes []Change) []Change {
	var shown []Change
	for _, c := range changes {
		shown = append(shown, Change{c.Kind, t.show(path.Join(f.name(), c.Path))})
	}
	return shown
}

// planAgentFolder plans a skill's link or copy.
func (p *Plan) planAgentFolder(f *folder) {
	t := p.tree
	drift := func(kind ChangeKind) { p.Drift = append(p.Drift, Change{kind, t.show(f.name())}) }
	switch {
	case f.isServedByUser(), f.isWanted() && f.want == nil && f.holds != ourCopy:
		return
	case f.isWanted() && f.want == nil: // the original could not be read, so its copy stays
	case f.isWanted() || f.holds == ourCopy:
		s := p.planFolder(f)
		p.Drift, p.EditedCopies = append(p.Drift, s.Found...), append(p.EditedCopies, s.Left...)
		if len(s.Left) > 0 {
			p.Warnings = append(p.Warnings, diag.New(diag.LocalEdits, "%s is a copy with local edits, which are left alone", t.show(f.name())).WithHint("%s", s.Hint))
		}
	case f.role == linked && t.isLinked(f):
	case f.holds == ourLink, f.role == linked && f.holds == nothing && f.found.Exists():
		drift(Stale)
		p.planRemoval(f)
	case f.role == linked && f.holds == nothing:
		drift(Missing)
	case f.role == linked:
		drift(InTheWay)
		p.ops = append(p.ops, fstxn.BackUp(f.path()))
	}
	if f.role == linked && !t.isLinked(f) && !f.keepsCopy() {
		p.ops = append(p.ops, fstxn.PutLink(f.path(), t.linkTo(f)))
	}
	if f.role != unwanted || f.keepsCopy() {
		p.state.Links = append(p.state.Links, f.name())
	}
}

// isServedByUser reports whether a skill's place in an agent's folder is left
// to what the user put there: their own link, or anything in an own skill's place.
func (f *folder) isServedByUser() bool {
	return f.holds == usersLink || f.Entry == nil && (f.holds == stranger || f.caseTwin != "")
}

// keepsCopy reports whether a copy in an agent's folder is there after the plan.
func (f *folder) keepsCopy() bool {
	return !f.isServedByUser() && (f.isWanted() && f.want != nil || f.holds == ourCopy && f.stays())
}

// holdsFiles reports whether skillpm has a skill's files in f after the plan.
func (p *Plan) holdsFiles(f *folder) bool {
	if f.dir == p.tree.skills {
		return f.stays()
	}
	return f.keepsCopy()
}

// WriteFile plans new content for a file, or its removal if data is nil.
func (p *Plan) WriteFile(file fstxn.File, data []byte, backup bool) error {
	op, ok := file.Write(data)
	if !ok {
		return nil
	}
	if slices.ContainsFunc(p.ops, func(o fstxn.Op) bool { return o.Path == op.Path || o.Path.IsBelow(op.Path) || op.Path.IsBelow(o.Path) }) {
		return diag.New(diag.Occupied, "%s would be written twice, with different content", p.tree.root.ShowPath(op.Path)).WithHint("check the paths in skills.json")
	}
	op.Backup = backup && file.Data != nil
	p.ops = append(p.ops, op)
	return nil
}

// Backups lists what the plan moves to a backup.
func (p *Plan) Backups() []string {
	var names []string
	for _, op := range p.ops {
		if op.Backup {
			names = append(names, p.tree.root.ShowPath(op.Path))
		}
	}
	slices.Sort(names)
	return names
}

// Removals returns the absolute paths that the plan removes.
func (p *Plan) Removals() map[string]bool {
	removed := map[string]bool{}
	for _, op := range p.ops {
		removed[p.tree.root.Abs(op.Path)] = op.IsRemoval() // the last op for a path decides
	}
	maps.DeleteFunc(removed, func(_ string, isRemoved bool) bool { return !isRemoved })
	return removed
}

// commit runs the plan's transaction.
func (p *Plan) commit(ctx context.Context) (backup string, err error) {
	t, ops := p.tree, slices.Concat(p.ops, p.upkeep)
	hasAnything := len(p.state.Links)+len(p.state.Into)+len(t.Skills) > 0
	if op, ok := p.state.write(t.stateFile); ok && (hasAnything || t.stateFile.Data != nil) && p.state.Dir != "" {
		ops = append(ops, op)
	}
	if len(ops) == 0 || len(p.ops) == 0 && !t.root.IsWritable() {
		return "", nil
	}
	// A folder that is no longer in use goes once it is empty, unless a symlink leads to it.
	for _, d := range t.others {
		if d.link != "" || t.root.Name(d.path) != d.name {
			continue
		}
		for i, op := range ops {
			if op.IsRemoval() && slices.Contains([]fstxn.Path{d.path, d.path.Join(receiptsDir), d.guide.path()}, op.Path.Dir()) {
				ops[i].PruneTo = t.root.Project()
			}
		}
	}
	if backup, err = t.root.Commit(ctx, ops); err == nil && t.Vendor && !t.Personal {
		// A skill's own .gitattributes outranks the marked block, so git may have converted these.
		t.git.Refresh(ctx, p.converted)
	}
	return backup, err
}
