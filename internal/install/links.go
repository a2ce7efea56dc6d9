package install

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/fail"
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
	OwnFiles func(name string) (skill.Files, error) // for copies
}

// A servedFolder is a target, and the names that skillpm has in it.
type servedFolder struct {
	name, place   string
	links, copies []string
}

// A linker plans the agents' folders.
type linker struct {
	*Plan
	Exposure
	jobs    map[string]*folderJob // managed skills, by name
	wanted  map[string]bool       // places
	copies  []*folderJob
	linkFor map[*folderJob]*op // copies that give way to links
	canLink func() bool
}

// symlink is a variable so that a test can deny it, as Windows does.
var symlink = (*os.Root).Symlink

// Links plans a link or a copy of each skill in each target, and the removal
// of those that skillpm made and are no longer wanted.
func (p *Plan) Links(ctx context.Context, e Exposure) error {
	l := &linker{Plan: p, Exposure: e, jobs: map[string]*folderJob{}, wanted: map[string]bool{}, linkFor: map[*folderJob]*op{}}
	l.canLink = sync.OnceValue(l.probeLinks)
	names := slices.Clone(e.Own)
	for _, j := range p.managed {
		if path.Dir(j.place) == p.dir {
			names, l.jobs[j.Name] = append(names, j.Name), j
		}
	}
	names = slices.DeleteFunc(names, e.Disabled)
	slices.Sort(names)

	p.next.Links, p.next.Copies = nil, map[string]record{}
	for _, t := range e.Targets {
		place, err := p.disk.resolve(t.Folder)
		if err != nil {
			return err
		}
		if place == p.dir || slices.ContainsFunc(p.served, func(f servedFolder) bool { return f.place == place }) {
			continue
		}
		folder := servedFolder{name: t.Folder, place: place}
		listed := p.disk.listedIn(place)
		for _, name := range names {
			if err := l.expose(ctx, &folder, name, t.Copy, listed(name)); err != nil {
				return err
			}
		}
		p.served = append(p.served, folder)
	}
	if err := l.withdraw(); err != nil {
		return err
	}
	return l.planCopies(ctx)
}

func (l *linker) probeLinks() bool {
	probe := l.disk.probePlace()
	err := symlink(l.disk.root, "nowhere", probe)
	if err == nil {
		_ = l.disk.root.Remove(probe)
	}
	// Where nothing can be written, the commit will say so.
	return err == nil || !l.disk.isWritable()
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

// isOurLink reports whether s, at place, links to the skill of that name, in
// the skills folder or in the one that it is moving from.
func (l *linker) isOurLink(s *scan, place string) bool {
	target, _ := linkAt(s)
	old := l.departed[path.Base(place)]
	return target != "" && (target == linkTarget(path.Dir(place), path.Join(l.dir, path.Base(place))) ||
		old != nil && target == linkTarget(path.Dir(place), old.place))
}

func (l *linker) expose(ctx context.Context, folder *servedFolder, skillName string, asCopy, listed bool) error {
	name, place := path.Join(folder.name, skillName), path.Join(folder.place, skillName)
	source := path.Join(l.dir, skillName)
	l.wanted[place] = true
	found, err := l.scan(place)
	if err != nil {
		return err
	}
	link := putOp(place)
	link.link = linkTarget(folder.place, source)
	held, isText := linkAt(found)
	isCopy := found.isFolder() && (l.state.Copies[name].Hash != "" || listed)

	isRight := !asCopy && held == link.link && !isText
	if !isRight && !asCopy && !(l.Survey && !isCopy) && !l.canLink() {
		if asCopy = true; !isCopy {
			l.noteOnce("symlinks cannot be made here, so the agents' folders get copies")
		}
	}
	switch ours := l.isOurLink(found, place); {
	case isRight:
	case asCopy:
		if ours {
			l.add(evictOp(place, found.stamp(), false))
			found = &scan{abs: found.abs}
		} else if l.leadsTo(place, source) {
			return nil
		}
		return l.addCopy(ctx, &folderJob{name: name, place: place, found: found, listed: listed}, nil)
	case found.info == nil:
		l.drift(Missing, name)
		l.add(link)
	case ours || found.isAbsent():
		l.drift(Stale, name)
		l.add(evictOp(place, found.stamp(), false), link)
	case l.leadsTo(place, source):
		return nil
	case isCopy:
		return l.addCopy(ctx, &folderJob{name: name, place: place, found: found, listed: listed}, link)
	case l.jobs[skillName] == nil:
		return nil
	case l.Force:
		l.add(evictOp(place, found.stamp(), true), link)
	case l.Survey:
		l.drift(InTheWay, name)
		return nil
	default:
		return fail.About(skillName, fail.New(fail.Occupied, "the link to %s cannot go to %s: something that is not skillpm's is there",
			l.disk.Show(path.Join(l.Dir, skillName)), l.disk.Show(name)).
			WithHint("move it away, or pass --force to move it to %s/backup", StateDir))
	}
	folder.links = append(folder.links, skillName)
	l.next.Links = append(l.next.Links, name)
	return nil
}

// leadsTo reports whether the user's own symlinks already join the two.
func (l *linker) leadsTo(place, source string) bool {
	a, errA := realPath(l.disk.abs(place), 0)
	b, errB := realPath(l.disk.abs(source), 0)
	return errA == nil && errB == nil && a == b
}

func (l *linker) noteOnce(note string) {
	if !slices.Contains(l.Notes, note) {
		l.notef("%s", note)
	}
}

// withdraw plans away the links and copies that are no longer wanted.
func (l *linker) withdraw() error {
	candidates := slices.Concat(l.state.Links, slices.Sorted(maps.Keys(l.state.Copies)))
	for _, folder := range l.served {
		entries, err := os.ReadDir(l.disk.abs(folder.place))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, e := range entries {
			if !l.wanted[path.Join(folder.place, e.Name())] {
				candidates = append(candidates, path.Join(folder.name, e.Name()))
			}
		}
	}
	kept := map[string]bool{}
	for _, name := range l.next.Links {
		kept[name] = true
	}
	for _, name := range candidates {
		if kept[name] {
			continue
		}
		place, err := l.disk.locate(name)
		if err != nil || l.wanted[place] || l.cleared[place] || path.Dir(place) == l.dir {
			continue
		}
		l.wanted[place] = true
		if !slices.ContainsFunc(l.served, func(f servedFolder) bool { return f.place == path.Dir(place) }) {
			l.served = append(l.served, servedFolder{name: path.Dir(name), place: path.Dir(place)})
		}
		listed := l.disk.listedIn(path.Dir(place))(path.Base(name))
		info, err := l.disk.root.Lstat(place)
		if err != nil || info.IsDir() && !listed && l.state.Copies[name].Hash == "" {
			continue
		}
		found, err := l.disk.scan(place)
		if err != nil {
			return err
		}
		if found.isFolder() {
			l.addLeftover(&folderJob{name: name, place: place, found: found, listed: listed})
		} else if l.isOurLink(found, place) {
			l.drift(Stale, name)
			l.add(evictOp(place, found.stamp(), false))
		}
	}
	return nil
}
