package install

// What git's history and the committed files say of a checkout, for what the
// state cannot: it is absent from a clone, and knows nothing of a pull.

import (
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/pkg/lockfile"
)

// committedEntry returns the skill at name as the lock had it when its folder
// was last committed. A commit of the lock alone leaves the folder at that.
func (p *Plan) committedEntry(ctx context.Context, name string) (lockfile.Pin, bool) {
	data, ok := git.AsOfLastChange(ctx, p.disk.dir, name, lockfile.FileName)
	lock, err := lockfile.Parse(data)
	if !ok || err != nil {
		return lockfile.Pin{}, false
	}
	e, ok := lock.Skills[path.Base(name)]
	return lockfile.Pin{Name: path.Base(name), Entry: e}, ok
}

// consultHistory gives a folder with unexplained files, and no record, that of
// the version which git brought.
func (p *Plan) consultHistory(ctx context.Context, j *folderJob) error {
	if j.isCopy || !j.isWanted() || !j.listed || j.record.exists() || !j.hasUnexplained() {
		return nil
	}
	old, ok := p.committedEntry(ctx, j.name)
	if !ok || old.Hash == j.hash || slices.ContainsFunc(j.Before, func(e lockfile.Entry) bool { return e.Hash == old.Hash }) {
		return nil
	}
	files, err := j.matching(old.Hash)
	if files == nil && err == nil {
		contents, _ := p.Load(ctx, []lockfile.Pin{old})
		files = contents[0]
	}
	if files == nil {
		return err
	}
	if j.record, err = recordOf(old.Hash, files); err != nil {
		return err
	}
	return j.compare(p.disk)
}

// Earlier returns the version that is in a skill's folder, if that is not the
// locked one: the lock has moved, by a pull or by `skillpm lock`, and nothing
// has brought the files along. If only the state knows it, it has no source.
func (p *Plan) Earlier(ctx context.Context, locked lockfile.Pin) (lockfile.Pin, bool) {
	name := path.Join(p.Dir, locked.Name)
	r := p.state.Skills[name]
	switch {
	case r.exists() && r.Hash == locked.Hash:
		return locked, false
	case r.exists() && (locked.Hash == "" || !p.gitReplaced(ctx, path.Join(p.dir, locked.Name), r)):
		return lockfile.Pin{Name: locked.Name, Entry: lockfile.Entry{Hash: r.Hash, Executables: r.Executables}}, true
	}
	old, ok := p.committedEntry(ctx, name)
	return old, ok && old.Hash != locked.Hash
}

// gitReplaced reports whether git has other files for the folder at place than
// r does, and none of them is still as r has it.
func (p *Plan) gitReplaced(ctx context.Context, place string, r record) (replaced bool) {
	found, err := p.disk.scan(place)
	if err != nil {
		return false
	}
	for name, recorded := range r.Files {
		if tracked, ok := p.trackedSum(ctx, path.Join(place, name)); !ok || tracked == recorded {
			continue
		}
		if file, ok := found.file(name); ok {
			if now, err := sumOf(file); err == nil && now == recorded {
				return false
			}
		}
		replaced = true
	}
	return replaced
}

// linkedDir returns the name of the folder that the agents' links show the
// managed skills to have been in, or "" if that is Dir or cannot be told.
func (p *Plan) linkedDir() string {
	isUnused := len(p.listings.in(p.dir)) == 0
	for _, name := range p.AgentFolders {
		folder, err := p.disk.resolve(name)
		if err != nil {
			continue // Links will report it
		}
		entries, _ := p.disk.readDir(folder)
		for _, e := range slices.DeleteFunc(entries, fs.DirEntry.IsDir) {
			place := path.Join(folder, e.Name())
			found, err := p.disk.scan(place)
			if err != nil {
				continue
			}
			source, ok := linkedSkill(place, found)
			if !ok {
				continue
			}
			dir := path.Dir(source)
			if dir == p.dir {
				return ""
			}
			movedByHand := !p.disk.exists(source) && p.listings.has(path.Join(p.dir, e.Name()))
			if (movedByHand || isUnused && p.listings.has(source)) && p.disk.isInProject(dir) {
				return p.disk.nameOf(dir)
			}
		}
	}
	return ""
}
