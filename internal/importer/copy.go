package importer

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/lineends"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Copy is a skill's folder on disk.
type Copy struct {
	Name string
	Dir  string // absolute, with no symlink in it

	Files skill.Files       // the regular files, outside Opaque
	Links map[string]string // the target of each symlink
	// Opaque lists .git and folders of dependencies, which are not read.
	Opaque []string

	blobs map[string][]git.ID // of Files, in each of git's object formats
}

// ReadCopy reads the folder dir. It leaves out tool caches.
func ReadCopy(dir string) (*Copy, error) {
	c := &Copy{Name: filepath.Base(dir), Dir: dir, Links: map[string]string{}, blobs: map[string][]git.ID{}}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case len(c.Files) > skill.MaxFiles:
			return skill.ErrTooManyFiles
		case d.Name() == ".git" || skill.IsToolArtifact(name):
			if !skill.IsToolCache(name) {
				c.Opaque = append(c.Opaque, name)
			}
			if d.IsDir() {
				return fs.SkipDir
			}
		case d.Type() == fs.ModeSymlink:
			c.Links[name], err = os.Readlink(filepath.Join(dir, name))
		case d.Type().IsRegular():
			var info fs.FileInfo
			if info, err = d.Info(); err == nil {
				c.Files = append(c.Files, skill.DiskFile(name, filepath.Join(dir, name), info))
			}
		}
		return err
	})
	c.Files.Sort()
	if err == nil {
		err = c.Files.CheckLimits()
	}
	for i := 0; err == nil && i < len(c.Files); i++ {
		var data []byte
		data, err = c.Files[i].Bytes()
		c.blobs[c.Files[i].Path] = git.BlobIDs(data)
	}
	return c, err
}

// Paths lists everything in the copy, without what is inside Opaque.
func (c *Copy) Paths() []string {
	return slices.Sorted(slices.Values(slices.Concat(c.Files.Paths(), slices.Collect(maps.Keys(c.Links)), c.Opaque)))
}

// IsCheckout reports whether the copy is the work tree of a git repository.
func (c *Copy) IsCheckout() bool { return slices.Contains(c.Opaque, ".git") }

// Same reports whether two copies hold the same, apart from line ends and modes.
func (c *Copy) Same(other *Copy) bool {
	return maps.Equal(c.Links, other.Links) && sameFiles(c.Files, other.Files)
}

func sameFiles(a, b skill.Files) bool {
	return slices.EqualFunc(a, b, func(a, b skill.File) bool {
		dataA, errA := a.Bytes()
		dataB, errB := b.Bytes()
		return a.Path == b.Path && errA == nil && errB == nil && bytes.Equal(dataA, lineends.Like(dataA, dataB))
	})
}

// distance counts the files in which the copy differs from a git tree with
// those entries. It needs none of the tree's files.
func (c *Copy) distance(entries []git.Entry) (n int) {
	n = len(c.blobs)
	for _, e := range entries {
		switch ids, ok := c.blobs[e.Name]; {
		case slices.Contains(ids, e.ID), ok && !e.IsFile():
			n--
		case !ok && e.IsFile() && !isLeftOut(e.Name):
			n++
		}
	}
	return n
}

// isLeftOut reports whether some tool installs a skill without the file of that name.
func isLeftOut(name string) bool {
	return path.Base(name) == "metadata.json" || skill.IsToolArtifact(name) || strings.HasPrefix(name, ".apm/")
}
