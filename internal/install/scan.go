package install

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A scan is what lies at one place, without following any symlink.
type scan struct {
	abs       string
	info      fs.FileInfo            // of the place itself; nil if nothing is there
	items     map[string]fs.FileInfo // all below it but folders and droppings
	droppings []string               // files or folders, not looked into
}

func (d *Disk) scan(place string) (*scan, error) {
	s := d.emptyScan(place)
	info, err := os.Lstat(s.abs)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return s, nil
	} else if err != nil {
		return nil, err
	}
	s.info = info
	if !info.IsDir() {
		return s, nil
	}
	return s, s.walk(".", false)
}

func (d *Disk) emptyScan(place string) *scan {
	return &scan{abs: d.abs(place), items: map[string]fs.FileInfo{}}
}

func (s *scan) walk(dir string, inDropping bool) error {
	entries, err := os.ReadDir(filepath.Join(s.abs, dir))
	if err != nil {
		return err
	}
	for _, e := range entries {
		switch name := path.Join(dir, e.Name()); {
		case !inDropping && skill.IsToolArtifact(e.Name()):
			s.droppings = append(s.droppings, name)
		case e.IsDir():
			err = s.walk(name, inDropping)
		default:
			s.items[name], err = e.Info()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withDroppings returns s with the droppings looked into, for a skill that
// ships such files itself.
func (s *scan) withDroppings() (*scan, error) {
	all := &scan{abs: s.abs, info: s.info, items: maps.Clone(s.items)}
	for _, name := range s.droppings {
		info, err := os.Lstat(filepath.Join(s.abs, name))
		if err == nil && info.IsDir() {
			err = all.walk(name, true)
		} else {
			all.items[name] = info
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *scan) isFolder() bool { return s.info != nil && s.info.IsDir() }

// isAbsent reports whether nothing is there, or only a folder of droppings.
func (s *scan) isAbsent() bool { return s.info == nil || s.isFolder() && len(s.items) == 0 }

func (s *scan) names() []string { return slices.Sorted(maps.Keys(s.items)) }

// file returns the item at name, if it is a regular file.
func (s *scan) file(name string) (skill.File, bool) {
	info := s.items[name]
	if info == nil || !info.Mode().IsRegular() {
		return skill.File{}, false
	}
	return skill.DiskFile(name, filepath.Join(s.abs, name), info), true
}

// files returns those of names that are regular files.
func (s *scan) files(names []string) skill.Files {
	var files skill.Files
	for _, name := range names {
		if f, ok := s.file(name); ok {
			files = append(files, f)
		}
	}
	files.Sort()
	return files
}

func isExecutable(info fs.FileInfo) bool { return info.Mode()&0o100 != 0 }
