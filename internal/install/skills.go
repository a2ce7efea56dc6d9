package install

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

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
	Reset    bool // with Force: discard edits and added files even if nothing else changes
}

// A Status is what a plan does to a skill.
type Status string

// The statuses.
const (
	Unchanged Status = "unchanged"
	Installed Status = "installed"
	Replaced  Status = "replaced" // by another version
	Restored  Status = "restored"
	Removed   Status = "removed"
	Released  Status = "released"
	LeftAlone Status = "edited"
)

// An Outcome is what a plan found of one skill, and does to it.
type Outcome struct {
	Name   string
	Status Status
	Found  []Edit // how the disk differed from what is wanted
	Left   []Edit // the part of that which the plan leaves

	// Files are the skill's own files as the plan leaves them. They are the
	// locked ones unless Status is LeftAlone, or a survey could not load them.
	Files    skill.Files
	Verified bool // Files have the locked hash
}

// Skills plans the skills folder. Skills that the state knows and specs do
// not have left the lock, and go too.
func (p *Plan) Skills(ctx context.Context, specs []Spec) ([]Outcome, error) {
	jobs, err := p.skillJobs(specs)
	if err != nil {
		return nil, err
	}
	if err := p.investigate(ctx, jobs); err != nil {
		return nil, err
	}
	if err := each(ctx, jobs, func(j *folderJob) error { return p.decide(ctx, j) }); err != nil {
		return nil, err
	}
	p.next.Skills = map[string]record{}
	var outcomes []Outcome
	for _, j := range jobs {
		if j.remembered.Hash != "" {
			p.next.Skills[j.name] = j.remembered
		}
		if j.hash != "" || j.outcome.Status == LeftAlone {
			p.managed = append(p.managed, j)
		} else {
			p.departed[path.Base(j.place)] = j
		}
		outcomes = append(outcomes, j.outcome)
	}
	return outcomes, p.refusal(jobs)
}

func (p *Plan) skillJobs(specs []Spec) ([]*folderJob, error) {
	listed := p.disk.listedIn(p.dir)
	var jobs []*folderJob
	byPlace := map[string]*folderJob{}
	for _, spec := range specs {
		j := &folderJob{Spec: spec, name: path.Join(p.Dir, spec.Name), place: path.Join(p.dir, spec.Name), listed: listed(spec.Name)}
		if spec.Entry != nil {
			j.hash, j.executables = spec.Entry.Hash, spec.Entry.Executables
		}
		if spec.Absorbed != nil {
			r, err := recordOf("absorbed", spec.Absorbed)
			if err != nil {
				return nil, err
			}
			j.earlier = append(j.earlier, r)
		}
		jobs, byPlace[j.place] = append(jobs, j), j
	}
	for _, name := range slices.Sorted(maps.Keys(p.state.Skills)) {
		place, err := path.Join(p.dir, path.Base(name)), error(nil)
		if path.Dir(name) != p.Dir {
			place, err = p.disk.locate(name)
		}
		if err == nil && byPlace[place] == nil {
			base := path.Base(name)
			byPlace[place] = &folderJob{Spec: Spec{Name: base, Targeted: p.Sweep}, name: name, place: place, listed: p.disk.listedIn(path.Dir(place))(base)}
			jobs = append(jobs, byPlace[place])
		}
		if err == nil {
			byPlace[place].record = p.state.Skills[name]
		}
	}
	return jobs, p.findNamesakes(jobs, byPlace)
}

// findNamesakes notes what would share a folder with a managed skill on a
// filesystem that ignores letter case.
func (p *Plan) findNamesakes(jobs []*folderJob, byPlace map[string]*folderJob) error {
	entries, err := os.ReadDir(p.disk.abs(p.dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	others := map[string]string{}
	for _, e := range entries {
		if byPlace[path.Join(p.dir, e.Name())] == nil {
			others[skill.Fold(e.Name())] = e.Name()
		}
	}
	for _, j := range jobs {
		if other := others[skill.Fold(j.Name)]; other != "" && j.hash != "" {
			j.namesake = path.Join(p.Dir, other)
		}
	}
	return nil
}

// investigate compares each folder with what is wanted, loading no more
// content than it takes to tell whose each file is.
func (p *Plan) investigate(ctx context.Context, jobs []*folderJob) error {
	err := each(ctx, jobs, func(j *folderJob) (err error) {
		if j.found == nil {
			if j.found, err = p.scan(j.place); err != nil {
				return err
			}
		}
		if err := j.checkIntact(p.disk); err != nil || j.intact || j.hash == "" || j.record.Hash != j.hash {
			return err
		}
		j.target = j.record
		return j.compare(p.disk)
	})
	if err != nil {
		return err
	}
	if err := p.loadWanted(ctx, jobs); err != nil {
		return err
	}
	err = each(ctx, jobs, func(j *folderJob) (err error) {
		if j.intact || j.hash != "" && j.content == nil {
			return nil
		}
		if j.content != nil {
			if j.target, err = recordOf(j.hash, j.content); err != nil {
				return err
			}
		}
		return j.compare(p.disk)
	})
	if err != nil {
		return err
	}
	return p.consultEarlier(ctx, jobs)
}

func (p *Plan) loadWanted(ctx context.Context, jobs []*folderJob) error {
	var waiting []*folderJob
	var pins []lockfile.Pin
	for _, j := range jobs {
		staysEdited := len(j.edits()) > 0 && !(p.Force && j.Reset) && len(j.otherVersions()) == 0
		if j.Entry != nil && j.content == nil && !staysEdited && !(p.Survey && j.found.isAbsent()) {
			waiting, pins = append(waiting, j), append(pins, lockfile.Pin{Name: j.Name, Entry: *j.Entry})
		}
	}
	contents, errs := p.Load(ctx, pins)
	for i, j := range waiting {
		if errs[i] != nil && !p.Survey {
			return errs[i]
		}
		j.content = contents[i]
	}
	return nil
}

// consultEarlier checks unexplained files against what the lock had before.
// Content that cannot be had explains nothing, so such files stay the user's.
func (p *Plan) consultEarlier(ctx context.Context, jobs []*folderJob) error {
	var waiting []*folderJob
	var pins []lockfile.Pin
	learn := func(j *folderJob, hash string, files skill.Files) error {
		r, err := recordOf(hash, files)
		j.earlier = append(j.earlier, r)
		return cmp.Or(err, j.compare(p.disk))
	}
	for _, j := range jobs {
		for _, entry := range j.otherVersions() {
			files, err := j.matching(entry.Hash)
			if files != nil {
				err = learn(j, entry.Hash, files)
			} else if !j.Release {
				waiting, pins = append(waiting, j), append(pins, lockfile.Pin{Name: j.Name, Entry: entry})
			}
			if err != nil {
				return err
			}
		}
	}
	contents, _ := p.Load(ctx, pins)
	for i, files := range contents {
		if files != nil {
			if err := learn(waiting[i], pins[i].Hash, files); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// Remember records the installed skills whose entries are about to leave the
// lock, for a change that installs nothing. Otherwise the next install could
// not tell their files from the user's.
func (p *Plan) Remember(ctx context.Context, specs []Spec) error {
	p.next.Skills = maps.Clone(p.state.Skills)
	jobs, err := p.skillJobs(specs)
	for _, j := range jobs {
		for _, entry := range j.Before {
			if err != nil || entry.Hash == j.hash || entry.Hash == j.record.Hash {
				continue
			}
			if j.found, err = p.disk.scan(j.place); err != nil || j.found.isAbsent() || !j.found.isFolder() {
				continue
			}
			var files skill.Files
			if files, err = j.matching(entry.Hash); files == nil && j.record.Hash == "" && j.listed && p.Vendor {
				contents, _ := p.Load(ctx, []lockfile.Pin{{Name: j.Name, Entry: entry}})
				files = contents[0]
			}
			if files != nil {
				p.next.Skills[j.name], err = recordOf(entry.Hash, files)
			}
		}
	}
	return err
}

// OwnSkills lists the skills in the folder that will not be managed.
func (p *Plan) OwnSkills() ([]string, error) {
	entries, err := os.ReadDir(p.disk.abs(p.dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	taken := map[string]bool{}
	for _, j := range p.managed {
		taken[j.place] = true
	}
	for _, j := range p.departed {
		taken[j.place] = taken[j.place] || j.outcome.Status == Removed
	}
	var names []string
	for _, e := range entries {
		place := path.Join(p.dir, e.Name())
		if taken[place] || strings.HasPrefix(e.Name(), ".") || e.Type().IsRegular() {
			continue
		}
		inside, _ := os.ReadDir(p.disk.abs(place))
		if slices.ContainsFunc(inside, func(e fs.DirEntry) bool { return e.Name() == skill.FileName }) {
			names = append(names, e.Name())
		}
	}
	return names, err
}
