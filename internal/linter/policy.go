package linter

import (
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Project is the place where a run happens.
type Project struct {
	Root, SkillsDir string // absolute
	HasManifest     bool
	Manifest        *manifest.Manifest // the defaults, if there is none
	Lock            *lockfile.Lock
	Config          func(name string) lint.Config // the rules for a skill, by its installed name

	// Locked returns a managed skill's verified files, if the disk or the
	// cache has them.
	Locked func(name string) skill.Files
}

// A policy is what a project's manifest and lock say about linting.
type policy struct {
	Project
	spec    bool
	sources map[string]string // names of managed skills, by the local folder that each is copied from
}

func newPolicy(p Project, spec bool) policy {
	p.Root, p.SkillsDir = paths.Real(p.Root), paths.Real(p.SkillsDir)
	sources := map[string]string{}
	for name, e := range p.Lock.Skills {
		if e.IsFolder() {
			sources[paths.Real(filepath.Join(e.Source.Abs(p.Root), e.Path))] = name
		}
	}
	return policy{p, spec, sources}
}

func (p policy) isManaged(dir string) bool {
	return filepath.Dir(dir) == p.SkillsDir && p.inManaged(dir)
}

// inManaged reports whether file is, or lies in, a managed skill.
func (p policy) inManaged(file string) bool {
	rel, inside := paths.Below(p.SkillsDir, file)
	name, _, _ := strings.Cut(rel, "/")
	_, ok := p.Lock.Skills[name]
	return inside && ok
}

// matchesLock reports whether files are the locked content of a managed skill,
// apart from line ends and the files that it writes for itself.
func (p policy) matchesLock(name string, files skill.Files) (bool, error) {
	locked, keep := p.Lock.Skills[name], p.Manifest.Skills[name].Keep
	for _, candidate := range []skill.Files{files, files.Filter(func(f skill.File) bool { return !keep.Match(f.Path) })} {
		hash, err := candidate.Hash()
		if err == nil && hash != locked.Hash {
			if candidate, err = source.RestoreLineEnds(candidate, locked.CRLF); err == nil {
				hash, err = candidate.Hash()
			}
		}
		if err != nil || hash == locked.Hash {
			return err == nil, err
		}
	}
	// files has no droppings, but upstream may track some, and then the hash covers them.
	whole := files
	for _, f := range p.Locked(name) {
		if _, ok := files.Find(f.Path); !ok && skill.IsToolArtifact(f.Path) {
			whole = whole.With(f)
		}
	}
	if len(whole) == len(files) {
		return false, nil
	}
	return p.matchesLock(name, whole)
}

func (p policy) configFor(dir string) lint.Config {
	name := p.sources[dir]
	if filepath.Dir(dir) == p.SkillsDir {
		name = filepath.Base(dir)
	}
	cfg := p.Config(name)
	cfg.Spec = p.spec
	return cfg
}

func (p policy) ignores(file string) bool {
	if len(p.Manifest.Lint.Ignore) == 0 {
		return false
	}
	rel, inside := paths.Below(p.Root, file)
	return inside && rel != "." && p.Manifest.Lint.Ignore.Match(rel)
}
