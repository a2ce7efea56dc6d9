package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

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

func (s *session) findShelf() (shelf, error) {
	sh := shelf{dir: filepath.Join(s.dir, "skills")}
	if !holdsSkills(sh.dir) && holdsSkills(s.dir) {
		sh.dir = s.dir
	}
	sh.location = sh.dir
	if relative, err := filepath.Rel(s.dir, sh.dir); err == nil && !s.global {
		sh.location = relative
	}
	return sh, nil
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

func (s *session) readSkills(opts catalog.Options) (*catalog.Catalog, error) {
	sh, err := s.findShelf()
	if err != nil {
		return nil, err
	}
	return sh.open(opts)
}
