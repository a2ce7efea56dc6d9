package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A shelf is the folder of skills that the reading commands serve.
type shelf struct {
	dir      string
	location string // dir as it is printed
	disabled []string
	budget   int // of the index, from the manifest
}

// findShelf takes no lock, so that an agent never waits for an install.
func (s *session) findShelf(ctx context.Context) (shelf, error) {
	p, err := project.Open(ctx, project.Options{Dir: s.dir, Global: s.global, UI: s.ui()}, project.Peek)
	if err != nil {
		return shelf{}, err
	}
	defer p.Close()
	sh := shelf{dir: p.SkillsDir(), disabled: p.Disabled(), budget: p.Manifest.Index.Budget}
	if s.rootIsShelf(p) {
		sh.dir = p.Root
	}
	if s.global {
		sh.location = sh.dir
		return sh, nil
	}
	start, err := filepath.EvalSymlinks(s.dir) // as the project's root is
	if err == nil {
		sh.location, err = filepath.Rel(start, sh.dir)
	}
	return sh, err
}

// rootIsShelf reports whether the starting folder is no project, but itself a
// folder of skills.
func (s *session) rootIsShelf(p *project.Project) bool {
	return !p.HasManifest() && !s.global && !holdsSkills(p.SkillsDir()) && holdsSkills(p.Root)
}

func holdsSkills(dir string) bool {
	found, _ := fs.Glob(os.DirFS(dir), "*/"+skill.FileName)
	return len(found) > 0
}

// open takes a folder that is not there yet for an empty one.
func (sh shelf) open(opts catalog.Options) (*catalog.Catalog, error) {
	opts.Disabled, opts.Location = sh.disabled, filepath.ToSlash(cmp.Or(opts.Location, sh.location))
	skills, err := catalog.Open(sh.dir, opts)
	if errors.Is(err, fs.ErrNotExist) {
		return &catalog.Catalog{}, nil
	}
	return skills, err
}

func (s *session) readSkills(ctx context.Context, opts catalog.Options) (*catalog.Catalog, error) {
	sh, err := s.findShelf(ctx)
	if err != nil {
		return nil, err
	}
	return sh.open(opts)
}
