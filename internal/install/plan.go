package install

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/skill"
)

// Options set up a Plan.
type Options struct {
	Dir    string // the name of the skills folder
	Vendor bool   // installed skills are committed

	// AgentFolders are searched, where there is no state, for links that show
	// which skills folder was in use.
	AgentFolders []string

	// Load gets each pin's verified files, or an error. It is called with all that is needed at once, and
	// only for what the disk does not already have.
	Load func(context.Context, []lockfile.Pin) ([]skill.Files, []error)

	// Force moves to a backup whatever would otherwise be a reason to refuse.
	Force bool

	// Sweep makes it a failure, not a warning, if a skill that has left the
	// lock cannot be removed.
	Sweep bool

	// DryRun says that the plan will not be committed.
	DryRun bool

	// Survey makes a plan that is only to be read. It refuses nothing and
	// does without content that Load cannot give.
	Survey bool
}

// A Plan is a set of changes to the disk. Build it with Skills first, then
// Links, then the methods for text files.
type Plan struct {
	Options
	disk *Disk
	dir  string // the place of Dir

	state, next state

	managed  []*folderJob
	departed map[string]*folderJob // from the skills folder, by name
	served   []*servedFolder
	cleared  map[string]bool // places that are emptied before anything is put there
	listings *Listings

	mu  sync.Mutex
	ops []*op

	// Drift lists the links, copies and generated files that are not as they
	// should be, and which the plan mends if it can.
	Drift []Edit
	// EditedCopies is the part of Drift that is the user's work, and is left.
	EditedCopies []Edit
	// Notes are things that the user should know of.
	Notes []string
}

// An EditKind says how a path differs from what skillpm would have there.
type EditKind string

// The kinds. The first three are the user's work.
const (
	Modified  EditKind = "modified"
	Added     EditKind = "added"
	InTheWay  EditKind = "in-the-way" // added where a file of the skill must go
	Missing   EditKind = "missing"
	WrongMode EditKind = "mode"
	LineEnds  EditKind = "line-ends"
	Stale     EditKind = "stale"
)

func (k EditKind) isUsers() bool { return k == Modified || k == Added || k == InTheWay }

// An Edit is one path that differs.
type Edit struct {
	Kind EditKind `json:"kind"`
	Path string   `json:"path"`
}

func (e Edit) String() string { return fmt.Sprintf("%-9s %s", e.Kind, e.Path) }

// NewPlan starts an empty plan.
func (d *Disk) NewPlan(opts Options) (*Plan, error) {
	dir, err := d.resolve(opts.Dir)
	if err != nil {
		return nil, err
	}
	s, err := d.loadState()
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Options: opts, disk: d, dir: dir, state: s, next: s,
		departed: map[string]*folderJob{}, cleared: map[string]bool{}, listings: d.Listings(),
	}
	if s.Dir == "" {
		p.state.Dir = p.linkedDir()
	}
	if s.damage != nil {
		p.notef("ignoring %s, which is damaged: %v", d.showPlace(d.stateFile()), s.damage)
	}
	return p, nil
}

func (p *Plan) add(ops ...*op) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ops = append(p.ops, ops...)
}

// Displaced lists what the plan would move to a backup.
func (p *Plan) Displaced() []string {
	var names []string
	for _, o := range p.ops {
		if o.backup {
			names = append(names, p.disk.showPlace(o.Place))
		}
	}
	slices.Sort(names)
	return names
}

func (p *Plan) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *Plan) drift(kind EditKind, name string) {
	p.Drift = append(p.Drift, Edit{kind, p.disk.Show(name)})
}
