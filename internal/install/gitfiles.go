package install

import (
	"path"
	"slices"
	"strings"
)

// GitFiles plans the blocks that keep git from converting the line ends of
// what skillpm installs and, if skills are not vendored, from tracking it.
func (p *Plan) GitFiles() error {
	if err := p.vacateFormerDir(); err != nil {
		return err
	}
	for _, f := range p.served {
		if err := p.gitBlocks(f.name, f.copies, f.links); err != nil {
			return err
		}
	}
	var names []string
	for _, j := range p.managed {
		names = append(names, j.Name)
	}
	return p.gitBlocks(p.Dir, names, []string{IndexFile})
}

// gitBlocks plans the blocks of the folder dir, in which skillpm has put the
// named skills and others.
func (p *Plan) gitBlocks(dir string, skills, others []string) error {
	var attributes, ignored []string
	for _, name := range skills {
		attributes = append(attributes, attributeLine(name)+"\n")
	}
	if !p.Vendor {
		for _, name := range slices.Concat(skills, others) {
			ignored = append(ignored, "/"+escapeGlob(name)+"\n")
		}
	}
	slices.Sort(attributes)
	slices.Sort(ignored)
	if err := p.block(path.Join(dir, ".gitattributes"), hashComment, strings.Join(attributes, "")); err != nil {
		return err
	}
	return p.block(path.Join(dir, ".gitignore"), hashComment, strings.Join(ignored, ""))
}

// vacateFormerDir plans away the generated files of a skills folder that has moved.
func (p *Plan) vacateFormerDir() error {
	dir := p.formerDir()
	if dir == "" {
		return nil
	}
	if p.servedAt(dir) == nil {
		p.served = append(p.served, &servedFolder{name: p.state.Dir, place: dir, dropped: true})
	}
	name := path.Join(p.state.Dir, IndexFile)
	place, old, _ := p.readText(name) // what cannot be read is not skillpm's
	if path.Dir(place) != dir || !isIndex(old) {
		return nil
	}
	return p.generate(name, place, old, "", false)
}

func attributeLine(name string) string {
	pattern := "/" + escapeGlob(name) + "/**"
	return strings.ReplaceAll(pattern, " ", "[[:space:]]") + " -text"
}

// escapeGlob needs to know of no other special character: a name has none.
func escapeGlob(name string) string { return strings.ReplaceAll(name, "[", `\[`) }
