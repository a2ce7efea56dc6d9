package fstxn

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/skillpm/skillpm/pkg/skill"
)

// A Snapshot describes what is at a path, without following any symlink.
type Snapshot struct {
	Entry // of the path itself; zero if nothing is there

	// These describe what is inside a folder, by relative path.
	Files   map[string]Entry // everything that is not a folder
	Dirs    []string
	Skipped []string // tool artifacts such as node_modules, until Enter reads them

	abs string
}

// An Entry is one file, symlink or folder.
type Entry struct {
	Info fs.FileInfo
	Link string // a symlink's target
}

// Exists reports whether there is such an entry.
func (e Entry) Exists() bool { return e.Info != nil }

// IsDir reports whether e is a real folder.
func (e Entry) IsDir() bool { return e.Exists() && e.Info.IsDir() }

// IsFolderLink reports whether e is a symlink that can be opened as a folder.
// On Windows a link that was created for a file cannot, whatever it leads to.
func (e Entry) IsFolderLink() bool { return e.Link != "" && isFolderLink(e.Info) }

// IsRegular reports whether e is a regular file.
func (e Entry) IsRegular() bool { return e.Exists() && e.Info.Mode().IsRegular() }

// Scan takes a snapshot of p.
func (r *Root) Scan(p Path) (*Snapshot, error) {
	s := &Snapshot{Files: map[string]Entry{}, abs: r.Abs(p)}
	info, err := os.Lstat(s.abs)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return s, nil
	} else if err != nil {
		return nil, err
	}
	if s.Entry = s.entry(".", info); !info.IsDir() {
		return s, nil
	}
	return s, s.walk(".", skill.IsToolArtifact)
}

func (s *Snapshot) entry(name string, info fs.FileInfo) Entry {
	e := Entry{Info: info}
	if info.Mode().Type() == fs.ModeSymlink {
		e.Link, _ = os.Readlink(filepath.Join(s.abs, name))
	}
	return e
}

func (s *Snapshot) walk(dir string, skip func(base string) bool) error {
	entries, err := os.ReadDir(filepath.Join(s.abs, dir))
	if err != nil {
		return err
	}
	for _, e := range entries {
		if name := path.Join(dir, e.Name()); skip(e.Name()) {
			s.Skipped = append(s.Skipped, name)
		} else if err := s.add(name, e, skip); err != nil {
			return err
		}
	}
	return nil
}

func (s *Snapshot) add(name string, e fs.DirEntry, skip func(base string) bool) error {
	if e.IsDir() {
		s.Dirs = append(s.Dirs, name)
		return s.walk(name, skip)
	}
	info, err := e.Info()
	if err == nil {
		s.Files[name] = s.entry(name, info)
	}
	return err
}

// Enter reads the skipped paths for which want is true.
func (s *Snapshot) Enter(want func(skipped string) bool) error {
	var left []string
	for _, name := range s.Skipped {
		if !want(name) {
			left = append(left, name)
			continue
		}
		info, err := os.Lstat(filepath.Join(s.abs, name))
		if err == nil {
			err = s.add(name, fs.FileInfoToDirEntry(info), func(string) bool { return false })
		}
		if err != nil {
			return err
		}
	}
	s.Skipped = left
	return nil
}

// Names lists the paths of Files in order.
func (s *Snapshot) Names() []string { return slices.Sorted(maps.Keys(s.Files)) }

// IsEmpty reports whether nothing is there, or only a folder that has no files
// apart from skipped ones.
func (s *Snapshot) IsEmpty() bool { return !s.Exists() || s.IsDir() && len(s.Files) == 0 }

// File returns the regular file at name. The name "." is the path itself.
func (s *Snapshot) File(name string) (skill.File, bool) {
	e := s.Files[name]
	if name == "." {
		e = s.Entry
	}
	if !e.IsRegular() {
		return skill.File{}, false
	}
	return skill.DiskFile(name, filepath.Join(s.abs, name), e.Info), true
}

// A Stamp summarizes the sizes and times of what is at a path, apart from tool
// caches. It changes when anything is written there, and survives a rename.
// The empty Stamp means that nothing is there.
type Stamp string

// Stamp returns the stamp of the file or folder at name, which is "." for the
// path itself. It matches the disk only if nothing but caches was skipped there.
func (s *Snapshot) Stamp(name string) Stamp {
	if e, ok := s.Files[name]; ok {
		return e.stamp()
	}
	if name == "." && !s.IsDir() {
		return s.stamp()
	}
	h, prefix := sha256.New(), strings.TrimPrefix(name+"/", "./")
	for _, file := range s.Names() {
		if rel, ok := strings.CutPrefix(file, prefix); ok && !skill.IsToolCache(rel) {
			fmt.Fprintln(h, rel, s.Files[file].stamp())
		}
	}
	return Stamp(hex.EncodeToString(h.Sum(nil)[:16]))
}

func (e Entry) stamp() Stamp {
	switch {
	case !e.Exists():
		return ""
	case e.Link != "":
		return Stamp(strconv.Quote(e.Link)) // a link's time is lost in a move between filesystems
	}
	return fileStamp(e.Info)
}

func fileStamp(info fs.FileInfo) Stamp {
	return Stamp(fmt.Sprint(info.Size(), "@", info.ModTime().UnixNano()))
}

// stamp returns the stamp that p has now.
func (r *Root) stamp(p Path) (Stamp, error) {
	s, err := r.Scan(p)
	if err == nil {
		err = s.Enter(func(name string) bool { return !skill.IsToolCache(name) })
	}
	if err != nil {
		return "", err
	}
	return s.Stamp("."), nil
}
