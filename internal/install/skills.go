package install

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Spec says what is to become of one managed skill.
type Spec struct {
	Name   string
	Entry  *lockfile.Entry  // nil if the skill is to go
	Before []lockfile.Entry // the lock's entries before this change: two after a merge conflict
	Keep   manifest.Globs

	// Absorbed is edited files whose edits Entry now includes, so that they
	// are no longer the user's alone.
	Absorbed skill.Files

	Targeted bool // the command is about this skill, and fails if it cannot change it
	NoAdopt  bool // a folder that is there already is someone else's, even if it is identical
	Release  bool // with no Entry: leave the files as an own skill
	Disputed bool // one side of a merge conflict has no entry for it
	Reset    bool // with Force: discard edits and added files even if nothing else changes
}

// A Status is what a plan does to a skill.
type Status string

// The statuses.
const (
	Unchanged Status = "unchanged"
	Relocked  Status = "locked" // Unchanged, but for its lock entry
	Installed Status = "installed"
	Replaced  Status = "replaced" // by another version
	Restored  Status = "restored"
	Removed   Status = "removed"
	Released  Status = "released"
	LeftAlone Status = "edited"
)

// An Outcome is what a plan found of one skill, and does to it.
type Outcome struct {
	Name    string
	Status  Status
	Present bool   // it will be a managed skill in the skills folder
	Found   []Edit // how the disk differed from what is wanted
	Left    []Edit // the part of that which the plan leaves
	Blocked string // if its place is someone else's, the way on

	// Files are the skill's own files as the plan leaves them. They are the
	// locked ones unless Status is LeftAlone, or a survey could not load them.
	Files    skill.Files
	Verified bool // Files have the locked hash
}

// Skills plans the skills folder. Skills that the state knows and specs do
// not have left the lock, and go too.
func (p *Plan) Skills(ctx context.Context, specs []Spec) ([]Outcome, error) {
	jobs, err := p.skillJobs(ctx, specs)
	if err != nil {
		return nil, err
	}
	var coming, going []*folderJob
	for _, j := range jobs {
		if j.isWanted() {
			coming = append(coming, j)
		} else {
			going = append(going, j)
		}
	}
	// What goes is settled first, since what stays of it may be in the way.
	if err := p.settle(ctx, going); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.makeWayForMove(coming, going), p.findNamesakes(coming, going)); err != nil {
		return nil, err
	}
	if err := p.settle(ctx, coming); err != nil {
		return nil, err
	}

	p.next.Skills = map[string]record{}
	isSpecified := map[string]bool{}
	for _, spec := range specs {
		isSpecified[spec.Name] = true
	}
	var outcomes []Outcome
	for _, j := range jobs {
		if j.remembered.exists() {
			p.next.Skills[j.name] = j.remembered
		}
		j.outcome.Present = j.isWanted() || j.outcome.Status == LeftAlone && path.Dir(j.place) == p.dir
		if j.outcome.Present {
			p.managed = append(p.managed, j)
		} else if path.Dir(j.place) == p.dir {
			p.departed[j.Name] = j
		}
		// What only moves to another skills folder is told of once.
		if path.Dir(j.place) == p.dir || j.outcome.Status == LeftAlone || !isSpecified[j.Name] {
			outcomes = append(outcomes, j.outcome)
		}
	}
	return outcomes, p.refusal(jobs)
}

func (p *Plan) settle(ctx context.Context, jobs []*folderJob) error {
	if err := p.investigate(ctx, jobs); err != nil {
		return err
	}
	return parallel.Each(ctx, jobs, func(j *folderJob) error { return p.decide(ctx, j) })
}

func (p *Plan) skillJobs(ctx context.Context, specs []Spec) ([]*folderJob, error) {
	var jobs []*folderJob
	byPlace := map[string]*folderJob{}
	start := func(spec Spec, name, place string) *folderJob {
		j := &folderJob{Spec: spec, name: name, place: place, listed: p.listings.has(place)}
		jobs = append(jobs, j)
		byPlace[place] = j
		return j
	}
	for _, spec := range specs {
		j := start(spec, path.Join(p.Dir, spec.Name), path.Join(p.dir, spec.Name))
		if spec.Entry != nil {
			j.hash, j.executables = spec.Entry.Hash, slices.Sorted(slices.Values(spec.Entry.Executables))
		}
		// Had that side removed it outright, git would have taken the files.
		if spec.Entry == nil && spec.Disputed {
			j.Release = p.isTracked(ctx, j)
		}
		if spec.Absorbed != nil {
			if err := j.learn("", spec.Absorbed); err != nil {
				return nil, err
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.state.Skills)) {
		place, ok := p.placeOfRecord(name)
		if !ok {
			continue
		}
		j := byPlace[place]
		if j == nil {
			j = start(Spec{Name: path.Base(name), Targeted: p.Sweep}, name, place)
		}
		if p.hasBecomeOwn(ctx, j) {
			j.Release = true
		} else {
			j.record = p.state.Skills[name]
		}
	}
	// One that only a listing knows may have been kept on purpose, so it stays.
	for _, name := range p.listings.in(p.dir) {
		if place := path.Join(p.dir, name); byPlace[place] == nil {
			start(Spec{Name: name, Release: true}, path.Join(p.Dir, name), place)
		}
	}
	// With no state, the lock says what in a former skills folder is to move.
	if former := p.formerDir(); former != "" {
		for _, name := range p.listings.in(former) {
			if moving, place := byPlace[path.Join(p.dir, name)], path.Join(former, name); moving != nil && moving.isWanted() && byPlace[place] == nil {
				start(Spec{Name: name, Before: moving.Before, Targeted: p.Sweep}, path.Join(p.state.Dir, name), place)
			}
		}
	}
	return jobs, nil
}

// placeOfRecord finds a skill that the state names, if skillpm may still write there.
func (p *Plan) placeOfRecord(name string) (string, bool) {
	if path.Dir(name) == p.Dir {
		return path.Join(p.dir, path.Base(name)), true
	}
	place, err := p.disk.locate(name)
	return place, err == nil
}

// hasBecomeOwn reports whether git has made an own skill of one that the state
// knows: by a teammate's `remove --keep`, or on another branch.
func (p *Plan) hasBecomeOwn(ctx context.Context, j *folderJob) bool {
	if len(j.Before) > 0 || j.listed || !p.disk.exists(j.place) {
		return false
	}
	return p.isTracked(ctx, j)
}

func (p *Plan) isTracked(ctx context.Context, j *folderJob) bool {
	_, ok := p.trackedSum(ctx, path.Join(j.place, skill.FileName))
	return ok
}

// makeWayForMove serves a skills folder that moves to or from an agent's: a
// link gives way to the skill, and a skill that goes leaves room for its link.
func (p *Plan) makeWayForMove(coming, going []*folderJob) error {
	for _, j := range going {
		if j.outcome.Status == Removed && path.Dir(j.place) != p.dir {
			p.cleared[j.place] = true
		}
	}
	for _, j := range coming {
		if info, err := os.Lstat(p.disk.abs(j.place)); err != nil || info.IsDir() {
			continue
		}
		found, err := p.scan(j.place)
		if err != nil {
			return err
		}
		if p.isOurLink(j.place, found) {
			p.add(evictOp(j.place, found.stamp(), false))
			p.cleared[j.place] = true
		}
	}
	return nil
}

// findNamesakes notes what would share a folder with a coming skill on a
// filesystem that ignores letter case.
func (p *Plan) findNamesakes(coming, going []*folderJob) error {
	entries, err := p.disk.readDir(p.dir)
	if err != nil {
		return err
	}
	wanted := map[string]*folderJob{}
	for _, j := range coming {
		wanted[skill.Fold(j.Name)] = j
	}
	removed := map[string]bool{}
	for _, j := range going {
		removed[j.place] = j.outcome.Status == Removed
	}
	for _, e := range entries {
		switch j, place := wanted[skill.Fold(e.Name())], path.Join(p.dir, e.Name()); {
		case j == nil || j.place == place:
		case !removed[place]:
			j.namesake = path.Join(p.Dir, e.Name())
		case p.disk.isAlias(place, j.place):
			j.found = p.disk.emptyScan(j.place)
		}
	}
	return nil
}

// OwnSkills lists the skills in the folder that will not be managed.
func (p *Plan) OwnSkills() ([]string, error) {
	entries, err := p.disk.readDir(p.dir)
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for _, j := range p.managed {
		taken[j.place] = true
	}
	for _, j := range p.departed {
		taken[j.place] = j.outcome.Status == Removed
	}
	var names []string
	for _, e := range entries {
		place := path.Join(p.dir, e.Name())
		if taken[place] || strings.HasPrefix(e.Name(), ".") || skill.IsToolArtifact(e.Name()) || e.Type().IsRegular() {
			continue
		}
		inside, _ := os.ReadDir(p.disk.abs(place))
		if slices.ContainsFunc(inside, func(e fs.DirEntry) bool { return e.Name() == skill.FileName }) {
			names = append(names, e.Name())
		}
	}
	return names, nil
}
