package linter

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/skill"
)

// nested returns the skills below f that are checked separately. Inside a named
// or installed skill there are none: a SKILL.md there is an ordinary file, such
// as a test fixture.
func (r *run) nested(f *folder) []*folder {
	if f.named {
		return nil
	}
	var inner []*folder
	for _, file := range f.files {
		if path.Base(file.Path) != skill.FileName || file.Path == skill.FileName {
			continue
		}
		dir := filepath.Join(f.dir, filepath.FromSlash(path.Dir(file.Path)))
		if info, err := os.Lstat(filepath.Join(dir, skill.FileName)); err != nil || !info.Mode().IsRegular() || paths.Real(dir) != dir {
			continue
		}
		if !r.isFixture(dir, hasDocument) && !r.ignores(dir) && !r.inOtherProject(dir) {
			inner = append(inner, &folder{dir: dir, within: f.within, files: filesBelow(f.files, path.Dir(file.Path))})
		}
	}
	return inner
}

// isFixture reports whether dir lies inside one of the project's skills.
func (p policy) isFixture(dir string, isSkill func(dir string) bool) bool {
	rel, inside := paths.Below(p.SkillsDir, dir)
	outer, _, deeper := strings.Cut(rel, "/")
	return inside && deeper && isSkill(filepath.Join(p.SkillsDir, outer))
}

// filesBelow returns the files in the folder at a slash path, relative to it.
func filesBelow(files skill.Files, dir string) skill.Files {
	if dir == "." {
		return slices.Clone(files)
	}
	at, _ := slices.BinarySearchFunc(files, dir+"/", func(f skill.File, p string) int { return strings.Compare(f.Path, p) })
	var inside skill.Files
	for _, f := range files[at:] {
		rel, ok := strings.CutPrefix(f.Path, dir+"/")
		if !ok {
			break
		}
		f.Path = rel
		inside = append(inside, f)
	}
	return inside
}
