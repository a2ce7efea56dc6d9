package install

import (
	"path"
)

// mend returns the ops that make the folder right, file by file, so that all
// else in it stays where it is. stays picks the added files to leave.
func (j *folderJob) mend(d *Disk, stays func(Edit) bool) ([]*op, error) {
	ops, inTheWay, err := j.clearFolders(d)
	if err != nil {
		return nil, err
	}
	for _, e := range j.diffs {
		if folder := enclosing(inTheWay, e.Path); folder != nil {
			folder.backup = folder.backup || e.Kind.isUsers()
			continue
		}
		if stays(e) {
			continue
		}
		place := path.Join(j.place, e.Path)
		wanted, isWanted := j.content.Find(e.Path)
		if e.Kind != Missing {
			out := evictOp(place, j.found.stampOf(e.Path, j.found.items[e.Path]), e.Kind.isUsers())
			if !isWanted {
				out.PruneTo = j.place
			}
			ops = append(ops, out)
		}
		if isWanted {
			in := putOp(place)
			in.file, in.restat = wanted, e.Kind == LineEnds
			ops = append(ops, in)
		}
	}
	return ops, nil
}

// clearFolders evicts each folder that stands where a file must go. It returns
// the ops in order, and by their paths in the skill.
func (j *folderJob) clearFolders(d *Disk) ([]*op, map[string]*op, error) {
	var ops []*op
	byPath := map[string]*op{}
	for _, e := range j.diffs {
		// Behind an item is what a symlink of the user's leads to.
		if e.Kind != Missing || enclosing(j.found.items, e.Path) != nil {
			continue
		}
		place := path.Join(j.place, e.Path)
		there, err := d.scan(place)
		if err != nil {
			return nil, nil, err
		}
		if there.isFolder() {
			byPath[e.Path] = evictOp(place, there.stamp(), false)
			ops = append(ops, byPath[e.Path])
		}
	}
	return ops, byPath, nil
}

// enclosing returns what byPath has for one of name's folders, if anything.
func enclosing[V any](byPath map[string]V, name string) (found V) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if v, ok := byPath[dir]; ok {
			return v
		}
	}
	return found
}
