// Package pin goes between sources and lock entries, in both directions: a
// [Resolver] makes entries for a manifest, and a [Library] gets the files that
// an entry pins.
package pin

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/skillpm/skillpm/internal/cache"
	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A Library reaches the sources of one project. It is safe for concurrent use.
type Library struct {
	Root      string // the project's folder, absolute
	SkillsDir string // absolute
	Git       *git.Client
	Cache     *cache.Cache
	ReadPatch func(file string) ([]byte, error)
	HasModes  func() bool // whether local folders have executable bits
	Warn      func(error)

	// TakeUpstream settles a conflict with a patch in upstream's favour.
	TakeUpstream bool

	mu        sync.Mutex
	repos     map[manifest.Location]*source.Repo
	content   map[string]skill.Files // what this run has verified
	cacheOnce sync.Once
}

// Path returns where a local location is on this machine.
func (l *Library) Path(location manifest.Location) string { return location.Abs(l.Root) }

// IsFolder reports whether s is read as it is now, and not through git.
func (l *Library) IsFolder(s manifest.Source) bool {
	return s.Location.IsLocal() && s.Version+s.Ref == "" && !source.IsRepository(l.Path(s.Location))
}

// Repo returns the git repository at location.
func (l *Library) Repo(location manifest.Location) *source.Repo {
	l.mu.Lock()
	defer l.mu.Unlock()
	location = location.Full()
	if l.repos == nil {
		l.repos = map[manifest.Location]*source.Repo{}
	}
	if l.repos[location] == nil {
		remote := string(location)
		if location.IsLocal() {
			remote = l.Path(location)
		}
		l.repos[location] = source.NewRepo(location, l.Git.Open(remote))
	}
	return l.repos[location]
}

// Folder returns the local folder at location.
func (l *Library) Folder(location manifest.Location) (source.Folder, error) {
	dir, err := filepath.EvalSymlinks(l.Path(location))
	if info, _ := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || err == nil && (info == nil || !info.IsDir()) {
		return source.Folder{}, diag.New(diag.RepoNotFound, "there is no folder, repository or .bundle file at %s", location).
			WithHint("check the path; in %s it is relative to that file", manifest.FileName)
	} else if err != nil {
		return source.Folder{}, err
	}
	if skills := paths.Real(l.SkillsDir); paths.Contains(dir, skills) || paths.Contains(skills, dir) {
		return source.Folder{}, diag.New(diag.InvalidSource, "%s is, holds or lies inside the folder that skills are installed to", location).
			WithHint("a skill in that folder is your own, and needs no entry; for any other, name its own folder")
	}
	return source.Folder{Location: location, Dir: dir}, nil
}

// maxRemotes is how many repositories are fetched from at once.
const maxRemotes = 16

// ByRepo calls work once for each location, in parallel, with the items there.
func ByRepo[T any](items []T, location func(T) manifest.Location, work func(manifest.Location, []T)) {
	groups := map[manifest.Location][]T{}
	for _, item := range items {
		groups[location(item)] = append(groups[location(item)], item)
	}
	var all errgroup.Group
	all.SetLimit(maxRemotes)
	for at, group := range groups {
		all.Go(func() error {
			work(at, group)
			return nil
		})
	}
	_ = all.Wait()
}
