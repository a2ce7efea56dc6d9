package project

import (
	"os"
	"slices"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/scaffold"
	"github.com/skillpm/skillpm/pkg/skill"
)

// NewSkill makes an own skill with document as its SKILL.md, unless something
// in the manifest, the lock or the skills folder has that name.
func (p *Project) NewSkill(name string, document []byte, dryRun bool) error {
	lock, err := p.Lock()
	if err != nil {
		return err
	}
	for _, taken := range slices.Concat(p.Manifest.Names(), lock.Names()) {
		if skill.Fold(taken) == skill.Fold(name) {
			return diag.New(diag.Occupied, "%s is the name of a managed skill", taken).WithHint("choose another name")
		}
	}
	root, err := os.OpenRoot(p.Root)
	if dryRun && os.IsNotExist(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	if err := scaffold.CheckFree(root, p.Manifest.Dir, name); err != nil || dryRun {
		return err
	}
	return scaffold.Create(root, p.Manifest.Dir, name, document)
}
