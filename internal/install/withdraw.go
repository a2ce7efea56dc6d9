package install

import (
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/pkg/skill"
)

// withdraw plans away the links and copies that are no longer wanted.
func (l *linker) withdraw() error {
	slots, err := l.unwantedSlots()
	if err != nil {
		return err
	}
	for _, s := range slots {
		// Another's folder, which may be large, is not looked into.
		if info, err := l.disk.root.Lstat(s.place); err != nil || info.IsDir() && !l.isOurCopy(s) {
			continue
		}
		if s.found, err = l.disk.scan(s.place); err != nil {
			return err
		}
		switch {
		case s.found.isFolder():
			l.copies = append(l.copies, l.newCopyJob(s))
		case l.isOurLink(s.place, s.found):
			l.drift(Stale, s.name)
			l.add(evictOp(s.place, s.found.stamp(), false))
		default:
			continue
		}
		l.going[skill.Fold(s.place)] = s.place
	}
	return nil
}

// unwantedSlots lists all else that is in the targets' folders, and what the
// state has in the folders of former targets.
func (l *linker) unwantedSlots() ([]slot, error) {
	var slots []slot
	consider := func(s slot) {
		if !l.settled[s.place] && !l.cleared[s.place] && skill.CheckFolderName(s.skill) == nil {
			l.settled[s.place] = true
			slots = append(slots, s)
		}
	}
	seen := map[string]*servedFolder{}
	for _, folder := range l.served {
		seen[folder.name] = folder
		entries, err := l.disk.readDir(folder.place)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			consider(folder.slot(e.Name()))
		}
	}
	for _, name := range slices.Concat(l.state.Links, slices.Sorted(maps.Keys(l.state.Copies))) {
		dir := path.Dir(name)
		if _, ok := seen[dir]; !ok {
			seen[dir] = l.formerTarget(dir)
		}
		if folder := seen[dir]; folder != nil {
			consider(folder.slot(path.Base(name)))
		}
	}
	return slots, nil
}

// formerTarget returns nil for a folder through which nothing may be removed.
func (l *linker) formerTarget(name string) *servedFolder {
	place, err := l.resolveOutsideSkills(name, l.Own)
	if err != nil || place == l.dir || l.servedAt(place) != nil {
		return nil
	}
	folder := &servedFolder{name: name, place: place, dropped: true}
	l.served = append(l.served, folder)
	return folder
}

// pruneDropped has a folder that skillpm no longer uses removed, as git would,
// once nothing is left in it. One that a symlink leads to stays.
func (p *Plan) pruneDropped() {
	for _, folder := range p.served {
		if !folder.dropped || p.disk.abs(folder.place) != filepath.Join(p.disk.dir, folder.name) {
			continue
		}
		for _, o := range p.ops {
			if o.Verb == evict && path.Dir(o.Place) == folder.place {
				o.PruneTo = p.disk.placeOf(p.disk.dir)
			}
		}
	}
}
