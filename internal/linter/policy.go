package linter

import (
	"path/filepath"
	"strings"

	"github.com/skillpm/skillpm/internal/install"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/pkg/lint"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// A Project is the project that is being linted.
type Project struct {
	Root, SkillsDir string // absolute
	HasManifest     bool
	Manifest        *manifest.Manifest // the defaults, if there is none
	Lock            *lockfile.Lock
	Config          func(name string) lint.Config // the rules for a skill, by its installed name

	// Installed examines the named managed skills, all at once.
	Installed func(names []string) (*install.Tree, error)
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
