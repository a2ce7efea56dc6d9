package catalog

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/pkg/skill"
)

// Options say how to open a catalog. The zero value suits a model's use.
type Options struct {
	// Disabled names skills to leave out.
	Disabled []string

	// Location is the slash path by which the agent knows the folder. It
	// defaults to the path given to [Open], and to none for [OpenFS].
	Location string

	// ForUser lets skills that only a person may invoke be loaded by name.
	// They stay out of the index and match no task.
	ForUser bool

	// Ranker, if set, takes the place of the built-in ranking.
	Ranker Ranker

	// Cache, if set, keeps the search index between runs. [OpenFS] ignores it.
	Cache Cache
}

// A Folder is one folder of skills for [OpenAll].
type Folder struct {
	Dir      string
	Location string   // as in Options
	Disabled []string // as in Options
}

// Open returns the skills in dir: each folder directly within it, or symlink to
// a folder, that has a SKILL.md and is not hidden. A skill that cannot be
// read is one of the catalog's problems, not an error.
func Open(dir string, opts Options) (*Catalog, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	return OpenAll([]Folder{{Dir: dir, Location: opts.Location}}, opts)
}

// OpenAll is [Open] for several folders. A name belongs to the first folder that
// has a skill of that name, even a broken or disabled one. A missing folder counts
// as empty. The Disabled of opts applies to every folder, and its Location to none.
func OpenAll(folders []Folder, opts Options) (*Catalog, error) {
	c := &Catalog{opts: opts}
	for _, f := range folders {
		dir, err := filepath.Abs(f.Dir)
		if err != nil {
			return nil, err
		}
		if err := checkListable(f.Dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		location := cmp.Or(f.Location, filepath.ToSlash(f.Dir))
		c.folders = append(c.folders, &folder{os.DirFS(dir), dir, location, setOf(slices.Concat(f.Disabled, opts.Disabled))})
	}
	return c, nil
}

// OpenFS is [Open] for the root of a file system, such as an embed.FS. Since
// an fs.FS cannot confine a symlink, none inside a skill is followed.
func OpenFS(fsys fs.FS, opts Options) (*Catalog, error) {
	if _, err := fs.ReadDir(fsys, "."); err != nil {
		return nil, err
	}
	opts.Cache = nil
	return &Catalog{opts: opts, folders: []*folder{{fsys, "", opts.Location, setOf(opts.Disabled)}}}, nil
}

func checkListable(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.Readdirnames(1); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// A folder holds skills.
type folder struct {
	fsys     fs.FS
	dir      string // absolute; "" if it is known only as fsys
	location string
	disabled map[string]bool
}

func (f *folder) locate(name string) string { return path.Join(f.location, name, skill.FileName) }

func (f *folder) sub(name string) fs.FS {
	if f.dir == "" {
		return linklessDir{f.fsys, name}
	}
	return rootedDir(filepath.Join(f.dir, name))
}

// list returns the names that may be skills, sorted.
func (f *folder) list() ([]string, error) {
	entries, err := fs.ReadDir(f.fsys, ".")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, e := range entries {
		if mayBeSkill(e) {
			names = append(names, e.Name())
		}
	}
	return names, nil
}

func mayBeSkill(e fs.DirEntry) bool {
	return !strings.HasPrefix(e.Name(), ".") && !skill.IsToolArtifact(e.Name()) && (e.IsDir() || e.Type() == fs.ModeSymlink)
}

// has reports whether list would return name. It avoids listing the folder,
// unless the file system may take name for another, as "PDF" or "pdf." for "pdf".
func (f *folder) has(name string) bool {
	if name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") == "" {
		info, err := fs.Lstat(f.fsys, name)
		if err != nil {
			return false
		}
		if _, err := fs.Lstat(f.fsys, strings.ToUpper(name)); err != nil {
			return mayBeSkill(fs.FileInfoToDirEntry(info))
		}
	}
	names, _ := f.list() // the search for near names reports the error
	return slices.Contains(names, name)
}
