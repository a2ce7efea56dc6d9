package linter

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/skill"
)

// nested returns the skills below f that are checked separately. Inside a named
// or installed skill there are none: a SKILL.md there is an ordinary file, such
// as a test fixture.
func (r *run) nested(f *folder) []string {
	if f.named {
		return nil
	}
	var inner []string
	for _, file := range f.files {
		if path.Base(file.Path) != skill.FileName || file.Path == skill.FileName {
			continue
		}
		dir := filepath.Join(f.dir, filepath.FromSlash(path.Dir(file.Path)))
		if info, err := os.Lstat(filepath.Join(dir, skill.FileName)); err != nil || !info.Mode().IsRegular() || paths.Real(dir) != dir {
			continue
		}
		if !r.isFixture(dir, hasDocument) && !r.ignores(dir) && !r.inOtherProject(dir) {
			inner = append(inner, dir)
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
