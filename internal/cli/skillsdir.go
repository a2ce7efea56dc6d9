package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/skillpm/skillpm/internal/cache"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/ops"
	"github.com/skillpm/skillpm/internal/project"
	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A skillsDir is the folder of skills that the reading commands serve.
type skillsDir struct {
	dir      string
	location string // dir as it is printed
	disabled []string
	root     string // of the project
	dev      []ops.WorkingCopy
	budget   int  // of the index, from the manifest
	alone    bool // personal skills are not served beside it
}

// findSkillsDir takes no lock, so that an agent never waits for an install.
func (s *session) findSkillsDir() (skillsDir, error) {
	if s.global {
		return readSkillsDir(project.FindPersonal())
	}
	d, err := readSkillsDir(project.Find(s.dir))
	if err != nil {
		return d, err
	}
	start, err := filepath.EvalSymlinks(s.dir) // as the project's root is
	if err == nil {
		d.location, err = filepath.Rel(start, d.dir)
	}
	return d, err
}

func readSkillsDir(p *project.Project, err error) (skillsDir, error) {
	if err != nil {
		return skillsDir{}, err
	}
	defer func() { _ = p.FS.Close() }() // ReadManifest may replace FS
	settings, err := readSettings(p)
	if err != nil {
		return skillsDir{}, err
	}
	d := skillsDir{dir: settings.Dir, disabled: settings.Disabled, budget: settings.Budget, alone: p.Personal, root: p.Root, dev: ops.WorkingCopies(p.FS)}
	if !settings.HasManifest && isBareFolder(p) {
		d.dir, d.alone = p.Root, true
	}
	d.location = d.dir
	return d, nil
}

// servingSettings are all that the reading commands need of a manifest.
type servingSettings struct {
	Dir         string
	Disabled    []string
	Budget      int
	HasManifest bool
}

func readSettings(p *project.Project) (servingSettings, error) {
	return project.Remember(p, "settings", func() (servingSettings, error) {
		return servingSettings{p.SkillsDir(), p.Disabled(), p.Manifest.Index.Budget, p.HasManifest()}, nil
	})
}

// isBareFolder reports whether p is no project, but itself a folder of skills.
func isBareFolder(p *project.Project) bool {
	return !p.HasManifest() && !p.Personal && !holdsSkills(p.SkillsDir()) && holdsSkills(p.Root)
}

// holdsSkills stops at the first skill, because there may be thousands.
func holdsSkills(dir string) bool {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return false
	}
	f, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer f.Close()
	for names, err := f.Readdirnames(1); err == nil; names, err = f.Readdirnames(1) {
		if _, err := os.Lstat(filepath.Join(dir, names[0], skill.FileName)); err == nil {
			return true
		}
	}
	return false
}

func (d skillsDir) folder() catalog.Folder {
	return catalog.Folder{Dir: d.dir, Location: filepath.ToSlash(d.location), Disabled: d.disabled}
}

// open returns the skills of this folder only, for output that may be committed.
func (d skillsDir) open(opts catalog.Options) (*catalog.Catalog, error) {
	return catalog.OpenAll([]catalog.Folder{d.folder()}, opts)
}

// liveFolders returns the working copies, if there are any, and then d. It tells
// warn of each working copy that is gone.
func (d skillsDir) liveFolders(warn func(error)) []catalog.Folder {
	if len(d.dev) == 0 {
		return []catalog.Folder{d.folder()}
	}
	for _, c := range d.dev {
		if c.Missing {
			warn(c.Notice())
		}
	}
	dev := filepath.Join(d.root, fstxn.DevDir)
	return []catalog.Folder{{Dir: dev, Disabled: d.disabled}, d.folder()}
}

// servedFolders returns the skills of d and then the personal ones. If those cannot
// be found, it tells warn why, and the project is served without them.
func (d skillsDir) servedFolders(warn func(error)) []catalog.Folder {
	folders := d.liveFolders(warn)
	if _, err := os.UserHomeDir(); err != nil || d.alone {
		return folders
	}
	personal, err := readSkillsDir(project.FindPersonal())
	if err != nil {
		warn(fmt.Errorf("personal skills are left out: %w", err))
		return folders
	}
	return append(folders, personal.liveFolders(warn)...)
}

// readSkills returns the project's skills and the personal ones.
func (s *session) readSkills(opts catalog.Options) (*catalog.Catalog, error) {
	d, err := s.findSkillsDir()
	if err != nil {
		return nil, err
	}
	opts.Cache = cache.New().Memos()
	return catalog.OpenAll(d.servedFolders(s.ui().Warn), opts)
}
