package install

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A folderJob brings one folder, a managed skill or a copy of a skill, from
// what is there to what is wanted.
type folderJob struct {
	Spec
	name, place string
	hash        string   // of what is wanted; "" if the folder is to go
	executables []string // of what is wanted
	record      record   // from the state, if Hash is set
	listed      bool     // .gitattributes names it as managed
	isCopy      bool
	namesake    string // another's folder whose name differs only in letter case

	found   *scan
	intact  bool        // found has every wanted file, exactly
	content skill.Files // what is wanted, once it is needed
	target  record      // of content
	earlier []record    // other content that is known to be skillpm's

	diffs   []Edit // by path in the folder
	matches int    // files that are known to be skillpm's

	outcome    Outcome
	obstacle   obstacle
	remembered record // for the next state, if Hash is set
}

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
	if len(j.found.droppings) == 0 || j.record.Hash != "" {
		return nil, nil
	}
	whole, err := j.found.withDroppings()
	if err != nil {
		return nil, err
	}
	if all = whole.files(whole.names()); all.CheckLimits() == nil && hashes(all) {
		j.found = whole
		return all, nil
	}
	return nil, nil
}

// include adds to the scan those of r's files that look like droppings.
func (j *folderJob) include(r record) error {
	var whole *scan
	for name := range r.Files {
		if !skill.IsDropping(name) || j.found.items[name] != nil || len(j.found.droppings) == 0 {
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
	if j.hash == "" || j.found.isAbsent() || !j.found.isFolder() {
		return nil
	}
	files, err := j.matching(j.hash)
	if files == nil || !slices.Equal(files.Executables(), j.executables) && d.HasModes() {
		return err
	}
	for i := range files {
		files[i].Executable = slices.Contains(j.executables, files[i].Path)
	}
	j.intact, j.content, j.target, j.matches = true, files, j.record, len(files)
	for _, name := range j.found.names() {
		if _, ok := files.Find(name); !ok && !skill.IsDropping(name) {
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
	known := slices.Concat([]record{j.target, j.record}, j.earlier)
	for _, r := range known {
		if err := j.include(r); err != nil {
			return err
		}
	}
	needed := neededPaths(j.target)
	j.diffs, j.matches = nil, 0
	for _, name := range j.found.names() {
		kind, err := j.compareFile(d, name, known)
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

// compareFile returns "" for a file that is right.
func (j *folderJob) compareFile(d *Disk, name string, known []record) (EditKind, error) {
	has := func(r record) bool { return r.Files[name] != "" }
	if !slices.ContainsFunc(known, has) {
		return Added, nil
	}
	var got digest
	file, isFile := j.found.file(name)
	if isFile {
		var err error
		if got, err = digestOf(file); err != nil {
			return "", err
		}
	}
	switch hasOther := slices.ContainsFunc(known[1:], func(r record) bool { return r.Hash != "" }); {
	case isFile && got.loose == j.target.Files[name]:
	case isFile && slices.ContainsFunc(known, func(r record) bool { return r.Files[name] == got.loose }):
		return Stale, nil
	case hasOther && !slices.ContainsFunc(known[1:], has):
		return Added, nil // the user's file came first, and upstream's after
	default:
		return Modified, nil
	}
	if wanted, ok := j.content.Find(name); ok {
		if want, err := digestOf(wanted); err != nil || want != got {
			return LineEnds, err
		}
	}
	if file.Executable != slices.Contains(j.executables, name) && d.HasModes() {
		return WrongMode, nil
	}
	return "", nil
}

// A pathSet maps each folded path that a skill needs to whether it is a file.
type pathSet map[string]bool

func neededPaths(r record) pathSet {
	set := pathSet{}
	for name := range r.Files {
		for p := skill.Fold(name); p != "."; p = path.Dir(p) {
			set[p] = set[p] || p == skill.Fold(name)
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

// edits returns the user's work that stands against changing the folder.
func (j *folderJob) edits() []Edit {
	return slices.DeleteFunc(slices.Clone(j.diffs), func(e Edit) bool {
		blocks := e.Kind == Modified || e.Kind == InTheWay || e.Kind == Added && j.hash == ""
		return !blocks || skill.IsDropping(e.Path)
	})
}

func (j *folderJob) has(kind EditKind) bool {
	return slices.ContainsFunc(j.diffs, func(e Edit) bool { return e.Kind == kind })
}

// otherVersions returns the lock's earlier entries that could explain files
// which nothing else has.
func (j *folderJob) otherVersions() []lockfile.Entry {
	if j.intact || !j.has(Modified) && !j.has(Added) && !j.has(InTheWay) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(j.Before), func(e lockfile.Entry) bool { return e.Hash == j.hash || e.Hash == j.record.Hash })
}

// mend returns the ops that make the folder right, file by file, so that all
// else in it stays where it is.
func (j *folderJob) mend(d *Disk, clearAdded bool) ([]*op, error) {
	var ops []*op
	var emptied []string // folders that stand where a file must go
	for _, f := range j.content {
		if place := path.Join(j.place, f.Path); j.found.items[f.Path] == nil {
			if there, err := d.scan(place); err != nil {
				return nil, err
			} else if there.isFolder() && !j.isBehindItem(f.Path) {
				emptied = append(emptied, f.Path+"/")
				mine := slices.ContainsFunc(j.diffs, func(e Edit) bool { return strings.HasPrefix(e.Path, f.Path+"/") && e.Kind != Stale })
				ops = append(ops, evictOp(place, there.stamp(), mine))
			}
		}
	}
	for _, e := range j.diffs {
		inEmptied := slices.ContainsFunc(emptied, func(dir string) bool { return strings.HasPrefix(e.Path, dir) })
		if inEmptied || e.Kind == Added && (!clearAdded || j.Keep.Match(e.Path)) {
			continue
		}
		place := path.Join(j.place, e.Path)
		wanted, replace := j.content.Find(e.Path)
		if e.Kind != Missing {
			out := evictOp(place, stampOf(j.found.items[e.Path]), e.Kind == Modified || e.Kind == Added || e.Kind == InTheWay)
			if ops = append(ops, out); !replace {
				out.PruneTo = j.place
			}
		}
		if replace {
			in := putOp(place)
			in.file = wanted
			ops = append(ops, in)
		}
	}
	return ops, nil
}

// isBehindItem reports whether a symlink stands for one of name's folders.
func (j *folderJob) isBehindItem(name string) bool {
	for p := path.Dir(name); p != "."; p = path.Dir(p) {
		if j.found.items[p] != nil {
			return true
		}
	}
	return false
}

// report returns edits with their paths as the user knows them, less the
// added files that keep covers.
func (j *folderJob) report(d *Disk, edits []Edit, keep manifest.Globs) []Edit {
	var shown []Edit
	for _, e := range edits {
		if e.Kind != Added || !keep.Match(e.Path) {
			shown = append(shown, Edit{e.Kind, d.Show(path.Join(j.name, e.Path))})
		}
	}
	return shown
}
