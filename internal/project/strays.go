package project

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// reportStrays names the skills that agents load from their own folders, and
// that are neither in the skills folder nor copies from it.
func (p *Project) reportStrays() {
	var folders []string
	for _, t := range manifest.Targets() {
		folders = append(folders, t.Folder, cmp.Or(t.Own, t.Folder))
	}
	copies := p.disk.Listings()
	var strays []string
	for _, folder := range distinct(folders) {
		dir := filepath.Join(p.Root, p.home, folder)
		files, _ := fs.Glob(os.DirFS(dir), "[^.]*/"+skill.FileName) // only a bad pattern is an error
		for _, file := range files {
			name := path.Join(p.home, folder, path.Dir(file))
			if !isSameFile(filepath.Join(dir, file), filepath.Join(p.SkillsDir(), file)) && !copies.Has(name) {
				strays = append(strays, p.disk.Show(name))
			}
		}
	}
	if len(strays) > 0 {
		p.ui().Warn(diag.New(diag.Failed, "agents also load skills that are outside skillpm's care: %s", diag.Abridge(strays, 8)).
			WithHint("move one to %s/ to make it your own skill; `skillpm import` takes over from `npx skills`", p.disk.Show(p.Manifest.Dir)))
	}
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
