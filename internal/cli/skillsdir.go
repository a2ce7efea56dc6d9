package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A skillsDir is the folder of skills that the reading commands serve.
type skillsDir struct {
	dir      string
	location string // dir as it is printed
	disabled []string
	budget   int // of the index, from the manifest
}

// findSkillsDir takes no lock, so that an agent never waits for an install.
func (s *session) findSkillsDir(ctx context.Context) (skillsDir, error) {
	w, err := ops.Open(ctx, ops.Config{Dir: s.dir, Personal: s.global, UI: s.ui()}, ops.Peek)
	if err != nil {
		return skillsDir{}, err
	}
	defer w.Close()
	d := skillsDir{dir: w.SkillsDir(), disabled: w.Disabled(), budget: w.Manifest.Index.Budget}
	if s.rootIsSkillsDir(w) {
		d.dir = w.Root
	}
	if s.global {
		d.location = d.dir
		return d, nil
	}
	start, err := filepath.EvalSymlinks(s.dir) // as the project's root is
	if err == nil {
		d.location, err = filepath.Rel(start, d.dir)
	}
	return d, err
}

// rootIsSkillsDir reports whether the starting folder is no project, but itself a
// folder of skills.
func (s *session) rootIsSkillsDir(w *ops.Workspace) bool {
	return !w.HasManifest() && !s.global && !holdsSkills(w.SkillsDir()) && holdsSkills(w.Root)
}

func holdsSkills(dir string) bool {
	found, _ := fs.Glob(os.DirFS(dir), "*/"+skill.FileName)
	return len(found) > 0
}

// open treats a missing folder as an empty one.
func (d skillsDir) open(opts catalog.Options) (*catalog.Catalog, error) {
	opts.Disabled, opts.Location = d.disabled, filepath.ToSlash(cmp.Or(opts.Location, d.location))
	skills, err := catalog.Open(d.dir, opts)
	if errors.Is(err, fs.ErrNotExist) {
		return &catalog.Catalog{}, nil
	}
	return skills, err
}

func (s *session) readSkills(ctx context.Context, opts catalog.Options) (*catalog.Catalog, error) {
	d, err := s.findSkillsDir(ctx)
	if err != nil {
		return nil, err
	}
	return d.open(opts)
}
