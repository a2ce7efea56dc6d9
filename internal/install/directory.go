package install

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A directory holds skills, or links to them: it is the skills folder, an
// agent's folder, or a folder that was one of those before the manifest changed.
type directory struct {
	name string
	path fstxn.Path
	// link says how an agent's folder gets its skills. It is "" for the others.
	link   manifest.LinkMode
	agents []Agent // those whose folders lead here

	entries  map[string]fs.DirEntry
	receipts *fstxn.Snapshot
	// attributes holds the lines of .gitattributes.
	attributes map[string]bool

	attributesFile, ignoreFile, receiptsIgnoreFile fstxn.File

	folders []*folder   // those that skillpm manages, wants or has to remove, by name
	guide   guideFolder // unset in the skills folder
}

func (t *Tree) readDirectory(name string, p fstxn.Path) (_ *directory, err error) {
	d := &directory{name: name, path: p, entries: map[string]fs.DirEntry{}, attributes: map[string]bool{}}
	entries, err := t.root.ReadDir(p)
	if err != nil {
		return nil, cmp.Or(t.errTextLink(name), err)
	}
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".") {
			d.entries[e.Name()] = e
		}
	}
	if d.receipts, err = t.root.Scan(p.Join(receiptsDir)); err != nil {
		return nil, err
	}
	if d.receipts.Exists() && !d.receipts.IsDir() {
		return nil, diag.New(diag.UnsafePath, "%s is not a plain folder", t.show(path.Join(name, receiptsDir))).
			WithHint("move it away, and skillpm will create it again")
	}
	var errs [3]error
	d.attributesFile, errs[0] = t.root.ReadFile(path.Join(name, ".gitattributes"))
	d.ignoreFile, errs[1] = t.root.ReadFile(path.Join(name, ".gitignore"))
	d.receiptsIgnoreFile, errs[2] = t.root.ReadFile(path.Join(name, receiptsDir, ".gitignore"))
	for line := range strings.Lines(string(d.attributesFile.Data)) {
		d.attributes[strings.TrimSpace(line)] = true
	}
	return d, cmp.Or(errs[:]...)
}

// serves reports whether d is the folder of an agent that the skill is meant for.
func (d *directory) serves(s Wanted) bool {
	return slices.ContainsFunc(d.agents, func(a Agent) bool { return a.serves(s) })
}

func (a Agent) serves(s Wanted) bool {
	return s.Folders == nil && !a.OnRequest || slices.Contains(s.Folders, a.Folder)
}

// isListed reports whether the marked block of .gitattributes names the folder.
func (d *directory) isListed(name string) bool {
	return d.attributes[attributeLine(name, exactBytes)] || d.attributes[attributeLine(name, legacyAttributes)]
}

func (d *directory) hasReceipt(name string) bool {
	return d.receipts.Files[name+receiptSuffix].Exists()
}

// Recorded lists the folders that skillpm has filled in the directory of that name.
func Recorded(root *fstxn.Root, name string) []string {
	t, err := newTree(root, Target{Layout: Layout{Dir: name}}, nil)
	if err != nil {
		return nil
	}
	return t.recorded(t.skills)
}

// recorded lists, in order, the names that have a receipt or a legacy record.
func (t *Tree) recorded(d *directory) []string {
	var names []string
	for file := range d.receipts.Files {
		if name, ok := strings.CutSuffix(file, receiptSuffix); ok {
			names = append(names, name)
		}
	}
	for name, e := range d.entries {
		if e.IsDir() && !d.hasReceipt(name) && (d.isListed(name) || t.legacyRecord(d, name).Files != nil) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return skill.CheckFolderName(name) != nil })
}

func (t *Tree) legacyRecord(d *directory, name string) legacyRecord {
	if r, ok := t.state.Skills[path.Join(d.name, name)]; ok {
		return r
	}
	return t.state.Copies[path.Join(d.name, name)]
}

// skillsIn lists, in order, the folders of d that hold a SKILL.md, less those
// for which skip is true.
func (t *Tree) skillsIn(d *directory, skip func(name string) bool) []string {
	var names []string
	for name, e := range d.entries {
		if skip(name) || skill.IsToolArtifact(name) || e.Type().IsRegular() {
			continue
		}
		// Listing the folder tells SKILL.md from skill.md on every OS.
		inside, _ := os.ReadDir(t.root.Abs(d.path.Join(name)))
		if slices.ContainsFunc(inside, func(e fs.DirEntry) bool { return e.Name() == skill.FileName }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// folder returns the folder of that name, or nil.
func (d *directory) folder(name string) *folder {
	if i, ok := slices.BinarySearchFunc(d.folders, name, func(f *folder, name string) int { return strings.Compare(f.skill, name) }); ok {
		return d.folders[i]
	}
	return nil
}

// findCaseTwins notes, for each wanted folder, any entry that stays and whose
// name differs only in letter case. On some filesystems the two are one path.
func (d *directory) findCaseTwins() {
	staying := map[string]string{}
	for name := range d.entries {
		if f := d.folder(name); f == nil || !f.isWanted() && f.decide() != remove && f.holds != ourLink {
			staying[skill.Fold(name)] = name
		}
	}
	for _, f := range d.folders {
		if f.isWanted() {
			f.caseTwin = staying[skill.Fold(f.skill)]
		}
	}
}
