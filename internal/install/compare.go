package install

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/skillpm/skillpm/internal/lineends"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A ChangeKind says how a path differs from what skillpm would put there.
type ChangeKind string

// The first four kinds are the user's work. Install fixes the others.
const (
	Modified  ChangeKind = "modified"
	Added     ChangeKind = "added"
	InTheWay  ChangeKind = "in-the-way" // added where a file of the skill must go
	Exposed   ChangeKind = "exposed"    // added, and ignored by the skill's old .gitignore but not by its new one
	Missing   ChangeKind = "missing"
	WrongMode ChangeKind = "mode"
	LineEnds  ChangeKind = "line-ends"
	Stale     ChangeKind = "stale" // from another version
)

func (k ChangeKind) isUserWork() bool {
	return k == Modified || k == Added || k == InTheWay || k == Exposed
}

// A Change is one path that differs.
type Change struct {
	Kind ChangeKind `json:"kind"`
	Path string     `json:"path"`
}

func (c Change) String() string { return fmt.Sprintf("%-9s %s", c.Kind, c.Path) }

// Lines returns each change as a line for a message.
func Lines(changes []Change) []string {
	var lines []string
	for _, c := range changes {
		lines = append(lines, c.String())
	}
	return lines
}

// A diskFile is what compare needs to know of a file on disk.
type diskFile struct {
	// sums holds the file's sum, and then, if that matched nothing, its sums
	// with other line ends. It is nil for a symlink, or a file that no version has.
	sums       []sum
	executable bool
}

func (f diskFile) isIn(v *version, name string) bool {
	return slices.ContainsFunc(f.sums, func(s sum) bool { return slices.Contains(v.sums[name], s) })
}

// hash computes the sums of file that it takes to compare it with versions. The
// last of those is the one that it most likely matches.
func (f *diskFile) hash(file skill.File, versions []*version) error {
	versions = slices.DeleteFunc(slices.Clone(versions), func(v *version) bool { return !v.has(file.Path) })
	if len(versions) == 0 {
		return nil
	}
	if err := f.hashExactly(file); err != nil {
		return err
	}
	if file.Size > skill.MaxFileSize || f.isIn(versions[len(versions)-1], file.Path) {
		return nil
	}
	if len(f.sums) == 1 {
		data, err := file.Bytes()
		if err != nil {
			return err
		}
		lf := lineends.ToLF(data)
		f.sums = append(f.sums, sha256.Sum256(lf), sha256.Sum256(lineends.ToCRLF(data)), legacySum(lf))
	}
	return nil
}

func (f *diskFile) hashExactly(file skill.File) error {
	if f.sums != nil {
		return nil
	}
	s, err := file.Sum()
	f.sums = []sum{s}
	return err
}

// compare applies the ownership rule in the package comment to every path.
// known lists the versions that skillpm may have put in the folder. want is
// nil if the folder is to be removed.
func compare(disk map[string]diskFile, known []*version, want *version) []Change {
	if want == nil {
		want = &version{}
	}
	var changes []Change
	var needed pathSet
	for _, name := range slices.Sorted(maps.Keys(disk)) {
		var kind ChangeKind
		switch file := disk[name]; {
		case file.isIn(want, name) && file.sums[0] != want.sums[name][0]:
			kind = LineEnds
		case file.isIn(want, name) && file.executable != want.isExecutable(name):
			kind = WrongMode
		case file.isIn(want, name):
			continue
		case slices.ContainsFunc(known, func(v *version) bool { return file.isIn(v, name) }):
			kind = Stale
		case slices.ContainsFunc(known, func(v *version) bool { return v.has(name) }), want.has(name) && len(known) == 0:
			kind = Modified
		default:
			if needed == nil {
				needed = newPathSet(want)
			}
			if kind = Added; needed.collides(name) {
				kind = InTheWay
			}
		}
		changes = append(changes, Change{kind, name})
	}
	for _, name := range want.paths() {
		if _, ok := disk[name]; !ok {
			changes = append(changes, Change{Missing, name})
		}
	}
	return changes
}

// A pathSet holds the folded paths that a version needs: true for a file, and
// false for a folder.
type pathSet map[string]bool

func newPathSet(v *version) pathSet {
	set := pathSet{}
	for name := range v.sums {
		name = skill.Fold(name)
		set[name] = true
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			set[dir] = false
		}
	}
	return set
}

// collides reports whether a file at name would keep one of the paths from
// being written, on a filesystem that ignores letter case.
func (set pathSet) collides(name string) bool {
	name = skill.Fold(name)
	_, collides := set[name]
	for dir := path.Dir(name); dir != "." && !collides; dir = path.Dir(dir) {
		collides = set[dir]
	}
	return collides
}
