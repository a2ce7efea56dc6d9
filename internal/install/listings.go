package install

import (
	"path"
	"strings"
)

// Listings know the folders that a .gitattributes beside them names as
// skillpm's. That file is committed, so it knows them where the state does not.
type Listings struct {
	disk  *Disk
	lines map[string]map[string]bool // by the place of the file's folder
}

// Listings returns listings that read each file once.
func (d *Disk) Listings() *Listings { return &Listings{d, map[string]map[string]bool{}} }

// Has reports whether the folder at name is listed.
func (l *Listings) Has(name string) bool {
	place, err := l.disk.locate(name)
	return err == nil && l.has(place)
}

func (l *Listings) has(place string) bool {
	dir := path.Dir(place)
	if l.lines[dir] == nil {
		l.lines[dir] = map[string]bool{}
		data, _ := l.disk.read(path.Join(dir, ".gitattributes")) // without one, nothing is listed
		for line := range strings.Lines(string(data)) {
			l.lines[dir][strings.TrimSpace(line)] = true
		}
	}
	return l.lines[dir][attributeLine(path.Base(place))]
}

// in returns the names of the listed folders that are in the folder at dir.
func (l *Listings) in(dir string) []string {
	entries, _ := l.disk.readDir(dir) // planning the skills there will report it
	var names []string
	for _, e := range entries {
		if e.IsDir() && l.has(path.Join(dir, e.Name())) {
			names = append(names, e.Name())
		}
	}
	return names
}
