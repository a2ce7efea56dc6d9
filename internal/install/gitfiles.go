package install

import (
	"path"
	"slices"
	"strings"
)

// GitFiles plans the blocks that keep git from converting the line ends of
// what skillpm installs and, if skills are not vendored, from tracking it.
func (p *Plan) GitFiles() error {
	skills := servedFolder{name: p.Dir}
	folders := p.served
	for _, j := range p.managed {
		if path.Dir(j.place) == p.dir {
			skills.copies = append(skills.copies, j.Name)
		}
	}
	for _, j := range p.departed {
		if dir := path.Dir(j.place); dir != p.dir && !slices.ContainsFunc(folders, func(f servedFolder) bool { return f.place == dir }) {
			folders = append(folders, servedFolder{name: path.Dir(j.name), place: dir})
		}
	}
	for _, f := range append(folders, skills) {
		var attributes, ignored []string
		for _, name := range f.copies {
			attributes = append(attributes, attributeLine(name)+"\n")
		}
		for _, name := range slices.Concat(f.copies, f.links) {
			ignored = append(ignored, "/"+escapeGlob(name)+"\n")
		}
		if f.name == p.Dir && (len(ignored) > 0 || p.hasIndex) {
			ignored = append(ignored, "/"+IndexFile+"\n")
		}
		if p.Vendor {
			ignored = nil
		}
		slices.Sort(attributes)
		slices.Sort(ignored)
		if err := p.block(path.Join(f.name, ".gitattributes"), hashComment, strings.Join(attributes, "")); err != nil {
			return err
		}
		if err := p.block(path.Join(f.name, ".gitignore"), hashComment, strings.Join(ignored, "")); err != nil {
			return err
		}
	}
	return nil
}

func attributeLine(name string) string {
	pattern := "/" + escapeGlob(name) + "/**"
	return strings.ReplaceAll(pattern, " ", "[[:space:]]") + " -text"
}

// escapeGlob needs to know of no other special character: a name has none.
func escapeGlob(name string) string { return strings.ReplaceAll(name, "[", `\[`) }

// listedIn returns a test for the names that a folder's .gitattributes has as
// managed. That file is committed, so it knows them where the state does not.
func (d *Disk) listedIn(place string) func(name string) bool {
	data, _ := d.read(path.Join(place, ".gitattributes"))
	lines := map[string]bool{}
	for line := range strings.Lines(string(data)) {
		lines[strings.TrimSpace(line)] = true
	}
	return func(name string) bool { return lines[attributeLine(name)] }
}

// IsCopy reports whether skillpm lists the folder at name as a copy of its own.
func (d *Disk) IsCopy(name string) bool {
	place, err := d.resolve(path.Dir(name))
	return err == nil && d.listedIn(place)(path.Base(name))
}
