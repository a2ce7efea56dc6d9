package install

import (
	"io/fs"
	"slices"

	"github.com/skillpm/skillpm/pkg/skill"
)

// Displace plans to clear away what another installer put at name for a skill
// that will now be installed as files. A folder is backed up, unless files
// hold all that it does. Call it before Skills.
func (p *Plan) Displace(name string, files skill.Files) error {
	place, err := p.disk.locate(name)
	if err != nil {
		return err
	}
	found, err := p.scan(place)
	if err != nil || found.info == nil {
		return err
	}
	differs := func(item string) bool {
		old, isFile := found.file(item)
		installed, ok := files.Find(item)
		if !isFile || !ok {
			return true
		}
		a, errA := digestOf(old)
		b, errB := digestOf(installed)
		return errA != nil || errB != nil || a != b
	}
	isLink := found.info.Mode()&fs.ModeSymlink != 0
	backup := !isLink && (!found.isFolder() || slices.ContainsFunc(found.names(), differs))
	if backup {
		p.notef("%s differs from what will be installed, so it goes to the backup", p.disk.Show(name))
	}
	p.add(evictOp(place, found.stamp(), backup))
	p.cleared[place] = true
	return nil
}

// scan looks at a place as the plan so far leaves it.
func (p *Plan) scan(place string) (*scan, error) {
	if p.cleared[place] {
		return p.disk.emptyScan(place), nil
	}
	return p.disk.scan(place)
}
