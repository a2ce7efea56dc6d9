package install

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Target is a folder in which an agent looks for skills.
type Target struct {
	Folder string
	Copy   bool
}

// Exposure says which skills the agents are to see.
type Exposure struct {
	Targets  []Target
	Disabled func(name string) bool
	Own      []string
	Private  func(name string) bool                 // no marked block may name it
	Withheld func(folder, name string) bool         // from that target
	OwnFiles func(name string) (skill.Files, error) // for copies
}

// A servedFolder is an agent's folder, and the names that skillpm has in it.
type servedFolder struct {
	name, place   string
	links, copies []string
	dropped       bool // it is no longer a target
}

// A slot is where one skill appears in an agent's folder.
type slot struct {
	folder      *servedFolder
	skill       string
	name, place string
	found       *scan
}

func (f *servedFolder) slot(skill string) slot {
	return slot{folder: f, skill: skill, name: path.Join(f.name, skill), place: path.Join(f.place, skill)}
}

// A linker plans the agents' folders.
type linker struct {
	*Plan
	Exposure
	jobs    map[string]*folderJob // managed skills, by name
	settled map[string]bool       // places
	going   map[string]string     // the places that withdraw empties, by their folded form
	copies  []*copyJob
	canLink func() bool
}

// Links plans a link or a copy of each skill in each target, and the removal
// of those that skillpm made and are no longer wanted.
func (p *Plan) Links(ctx context.Context, e Exposure) error {
	l := &linker{Plan: p, Exposure: e, jobs: map[string]*folderJob{}, settled: map[string]bool{}, going: map[string]string{}}
	l.canLink = sync.OnceValue(func() bool {
		if p.Survey || p.DryRun {
			return !p.state.NoSymlinks // finding out would take a write
		}
		return p.disk.probeLinks()
	})
	p.next.Dir, p.next.NoSymlinks = p.Dir, false
	p.next.Links, p.next.Copies = nil, map[string]record{}

	names := l.visibleSkills()
	asCopies := map[*servedFolder]bool{}
	for _, t := range e.Targets {
		place, err := p.resolveOutsideSkills(t.Folder, e.Own)
		if err != nil {
			return err
		}
		if place == p.dir || p.servedAt(place) != nil {
			continue
		}
		folder := &servedFolder{name: t.Folder, place: place}
		p.served = append(p.served, folder)
		asCopies[folder] = t.Copy
		for _, name := range names {
			s := folder.slot(name)
			isTakenBack := e.Withheld(folder.name, name) && (slices.Contains(p.state.Links, s.name) || l.isOurCopy(s))
			l.settled[s.place] = !isTakenBack
		}
	}
	targets := slices.Clone(p.served)
	if err := l.withdraw(); err != nil {
		return err
	}
	for _, folder := range targets {
		for _, name := range names {
			if e.Withheld(folder.name, name) {
				continue
			}
			if err := l.expose(ctx, folder.slot(name), asCopies[folder]); err != nil {
				return err
			}
		}
	}
	if p.next.NoSymlinks && !p.state.NoSymlinks {
		p.notef("symlinks cannot be made here, so the agents' folders get copies")
	}
	return l.planCopies(ctx)
}

// visibleSkills lists, in order, the skills that agents are to see.
func (l *linker) visibleSkills() []string {
	var names []string
	for _, name := range l.Own {
		if err := skill.CheckFolderName(name); err != nil {
			l.notef("%q is not linked for agents, since not every OS can take its name: %v", name, err)
		} else {
			names = append(names, name)
		}
	}
	for _, j := range l.managed {
		names = append(names, j.Name)
		l.jobs[j.Name] = j
	}
	return slices.Sorted(slices.Values(slices.DeleteFunc(names, l.Disabled)))
}

func (p *Plan) servedAt(place string) *servedFolder {
	for _, folder := range p.served {
		if folder.place == place {
			return folder
		}
	}
	return nil
}

// resolveOutsideSkills is resolve for what must be no part of a managed skill,
// nor of the own ones given.
func (p *Plan) resolveOutsideSkills(name string, own []string) (string, error) {
	place, err := p.disk.resolve(name)
	if err != nil || !isBelow(place, p.dir) {
		return place, err
	}
	folder, _, _ := strings.Cut(strings.TrimPrefix(place, p.dir+"/"), "/")
	if slices.Contains(own, folder) || slices.ContainsFunc(p.managed, func(j *folderJob) bool { return j.Name == folder }) {
		return "", diag.New(diag.UnsafePath, "%s leads into the skill %s, where skillpm will not write", p.disk.Show(name), folder).
			WithHint("put it elsewhere, or change skills.json not to use it")
	}
	return place, nil
}

// linkTarget returns what a link in folder holds to reach the skill at place.
func linkTarget(folder, place string) string {
	rel, _ := filepath.Rel(folder, place)
	return rel
}

// linkAt returns what the link at s holds. Where git cannot make symlinks, it
// writes a text file that holds the same.
func linkAt(s *scan) (target string, isText bool) {
	switch {
	case s.info == nil:
	case s.info.Mode()&fs.ModeSymlink != 0:
		target, _ = os.Readlink(s.abs)
	case s.info.Mode().IsRegular() && s.info.Size() < 4096:
		data, _ := os.ReadFile(s.abs)
		target, isText = string(data), true
	}
	return filepath.FromSlash(target), isText
}

// linkedSkill returns where the link found at place leads, if it is as skillpm
// would write it: by the shortest way, to a folder of its own name.
func linkedSkill(place string, found *scan) (string, bool) {
	target, _ := linkAt(found)
	source := path.Join(path.Dir(place), filepath.ToSlash(target))
	return source, target != "" && path.Base(source) == path.Base(place) && target == linkTarget(path.Dir(place), source)
}

// isOurLink reports whether what was found at place is a link to the skill of
// its name, in the skills folder or in the one that was in use before.
func (p *Plan) isOurLink(place string, found *scan) bool {
	source, ok := linkedSkill(place, found)
	return ok && (path.Dir(source) == p.dir || path.Dir(source) == p.formerDir())
}

// formerDir returns the place of the skills folder if it has moved, or else "".
func (p *Plan) formerDir() string {
	if p.state.Dir == "" || p.state.Dir == p.Dir {
		return ""
	}
	place, err := p.disk.resolve(p.state.Dir)
	if err != nil || place == p.dir {
		return ""
	}
	return place
}

// expose plans one skill's link or copy.
func (l *linker) expose(ctx context.Context, s slot, asCopy bool) (err error) {
	if old := l.going[skill.Fold(s.place)]; old != "" && l.disk.isAlias(old, s.place) {
		s.found = l.disk.emptyScan(s.place)
	} else if s.found, err = l.scan(s.place); err != nil {
		return err
	}
	source := path.Join(l.dir, s.skill)
	link := putOp(s.place)
	link.link = linkTarget(s.folder.place, source)
	if held, isText := linkAt(s.found); !asCopy && !isText && held == link.link {
		l.noteLink(s)
		return nil
	}
	isOurLink := l.isOurLink(s.place, s.found)
	if !isOurLink && l.leadsTo(s.place, source) {
		return nil
	}
	isOurCopy := s.found.isFolder() && l.isOurCopy(s)
	isTheirs := !isOurLink && !isOurCopy && !s.found.isAbsent()
	if isTheirs && l.jobs[s.skill] == nil {
		return nil // an own skill yields to whatever is there
	}
	if !asCopy && !l.canLink() {
		asCopy, l.next.NoSymlinks = true, true
	}
	if asCopy {
		if isOurLink {
			l.add(evictOp(s.place, s.found.stamp(), false))
			s.found = l.disk.emptyScan(s.place)
		}
		return l.addCopy(ctx, s, nil)
	}

	switch {
	case s.found.info == nil:
		l.drift(Missing, s.name)
		l.add(link)
	case isOurLink || s.found.isAbsent():
		l.drift(Stale, s.name)
		l.add(evictOp(s.place, s.found.stamp(), false), link)
	case isOurCopy:
		return l.addCopy(ctx, s, link)
	case l.Force:
		l.add(evictOp(s.place, s.found.stamp(), true), link)
	case l.Survey:
		l.drift(InTheWay, s.name)
	default:
		return diag.About(s.skill, diag.New(diag.Occupied, "the link to %s cannot go to %s: something that is not skillpm's is there",
			l.disk.Show(path.Join(l.Dir, s.skill)), l.disk.Show(s.name)).WithHint("move it away, "+orForce, "it"))
	}
	l.noteLink(s)
	return nil
}

func (l *linker) noteLink(s slot) {
	if !l.Private(s.skill) {
		s.folder.links = append(s.folder.links, s.skill)
	}
	l.next.Links = append(l.next.Links, s.name)
}

// leadsTo reports whether the user's own symlinks already join the two.
func (l *linker) leadsTo(place, source string) bool {
	if l.cleared[place] {
		return false
	}
	a, errA := realPath(l.disk.abs(place), 0)
	b, errB := realPath(l.disk.abs(source), 0)
	return errA == nil && errB == nil && a == b
}
