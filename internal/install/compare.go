package install

import (
	"maps"
	"path"
	"slices"

	"github.com/skillpm/skillpm/pkg/skill"
)

// matching returns the files of found that hash to hash, trying each way in
// which the skill's own files may be told from others in the folder.
func (j *folderJob) matching(hash string) (skill.Files, error) {
	hashes := func(files skill.Files) bool {
		got, err := files.Hash()
		return len(files) > 0 && err == nil && got == hash
	}
	if j.record.Hash == hash {
		if err := j.include(j.record); err != nil {
			return nil, err
		}
		if files := j.found.files(slices.Collect(maps.Keys(j.record.Files))); hashes(files) {
			return files, nil
		}
		return nil, nil
	}
	all := j.found.files(j.found.names())
	if hashes(all) {
		return all, nil
	}
	if unkept := all.Filter(func(f skill.File) bool { return !j.Keep.Match(f.Path) }); len(unkept) < len(all) && hashes(unkept) {
		return unkept, nil
	}
	if len(j.found.droppings) == 0 || j.record.exists() {
		return nil, nil
	}
	whole, err := j.found.withDroppings()
	if err != nil {
		return nil, err
	}
	all = whole.files(whole.names())
	if all.CheckLimits() == nil && hashes(all) {
		j.found = whole
		return all, nil
	}
	return nil, nil
}

// include adds to the scan those of r's files that look like droppings.
func (j *folderJob) include(r record) error {
	var whole *scan
	for name := range r.Files {
		if !skill.IsToolArtifact(name) || j.found.items[name] != nil || len(j.found.droppings) == 0 {
			continue
		}
		if whole == nil {
			var err error
			if whole, err = j.found.withDroppings(); err != nil {
				return err
			}
		}
		// What stands in for one of its folders, such as a symlink, counts too.
		for p := name; p != "."; p = path.Dir(p) {
			if info := whole.items[p]; info != nil {
				j.found.items[p] = info
			}
		}
	}
	return nil
}

// checkIntact is the quick way through: the folder holds what is wanted, so
// nothing need be loaded, and each byte is read once.
func (j *folderJob) checkIntact(d *Disk) error {
	if !j.isWanted() || j.found.isAbsent() || !j.found.isFolder() {
		return nil
	}
	files, err := j.matching(j.hash)
	if files == nil || !slices.Equal(files.Executables(), j.executables) && d.HasModes() {
		return err
	}
	for i := range files {
		files[i].Executable = j.wantsExecutable(files[i].Path)
	}
	j.intact, j.matches = true, len(files)
	j.content, j.target = files, j.record
	for _, name := range j.found.names() {
		if _, ok := files.Find(name); !ok && !skill.IsToolArtifact(name) {
			j.diffs = append(j.diffs, Edit{Added, name})
		}
	}
	if j.record.Hash != j.hash {
		j.target, err = recordOf(j.hash, files)
	}
	return err
}

// compare sorts every path by whether it is right, is skillpm's but wrong, or
// is the user's. Without content, it goes by the target's record alone.
func (j *folderJob) compare(d *Disk) error {
	others := append([]record{j.record}, j.earlier...)
	for _, r := range append([]record{j.target}, others...) {
		if err := j.include(r); err != nil {
			return err
		}
	}
	needed := neededPaths(j.target)
	j.diffs, j.matches = nil, 0
	for _, name := range j.found.names() {
		kind, err := j.compareFile(d, name, others)
		switch {
		case err != nil:
			return err
		case kind == Added && needed.blockedBy(name):
			kind = InTheWay
		case kind != Added && kind != Modified:
			j.matches++
		}
		if kind != "" {
			j.diffs = append(j.diffs, Edit{kind, name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.target.Files)) {
		if j.found.items[name] == nil {
			j.diffs = append(j.diffs, Edit{Missing, name})
		}
	}
	return nil
}

// compareFile returns "" for a file that is right. others are the records of
// all known content but the wanted one.
func (j *folderJob) compareFile(d *Disk, name string, others []record) (EditKind, error) {
	wasInstalled := slices.ContainsFunc(others, func(r record) bool { return r.Files[name] != "" })
	if !wasInstalled && j.target.Files[name] == "" {
		return Added, nil
	}
	if file, ok := j.found.file(name); ok {
		got, err := digestOf(file)
		switch {
		case err != nil:
			return "", err
		case got.loose == j.target.Files[name]:
			return j.compareForm(d, file, got)
		case slices.ContainsFunc(others, func(r record) bool { return r.Files[name] == got.loose }):
			return Stale, nil
		}
	}
	if !wasInstalled && slices.ContainsFunc(others, record.exists) {
		return Added, nil // the user's file came first, and upstream's after
	}
	return Modified, nil
}

// compareForm checks the line ends and the mode of a file with the right text.
func (j *folderJob) compareForm(d *Disk, file skill.File, got digest) (EditKind, error) {
	if wanted, ok := j.content.Find(file.Path); ok && !j.isOwnCopy {
		if want, err := digestOf(wanted); err != nil || want != got {
			return LineEnds, err
		}
	}
	if file.Executable != j.wantsExecutable(file.Path) && d.HasModes() {
		return WrongMode, nil
	}
	return "", nil
}

// A pathSet maps each folded path that a skill needs to whether it is a file.
type pathSet map[string]bool

func neededPaths(r record) pathSet {
	set := pathSet{}
	for name := range r.Files {
		name = skill.Fold(name)
		set[name] = true
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			set[dir] = false
		}
	}
	return set
}

// blockedBy reports whether a file at name would be in the way.
func (set pathSet) blockedBy(name string) bool {
	name = skill.Fold(name)
	_, blocked := set[name]
	for p := path.Dir(name); p != "." && !blocked; p = path.Dir(p) {
		blocked = set[p]
	}
	return blocked
}
