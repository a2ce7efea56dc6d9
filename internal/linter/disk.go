package linter

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/fstxn"
	"github.com/skillpm/skillpm/internal/parallel"
	"github.com/skillpm/skillpm/internal/paths"
	"github.com/skillpm/skillpm/internal/source/dirsource"
	"github.com/skillpm/skillpm/internal/worktree"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A search finds the skills on disk.
type search struct {
	*run
	top        string          // the work tree around the project, or else the project
	gitIgnored map[string]bool // absolute paths
	found      map[string]*folder
}

func (r *run) readDisk(ctx context.Context) ([]*folder, error) {
	s := &search{run: r, top: r.Root, found: map[string]*folder{}}
	starts := r.Paths
	if len(starts) == 0 {
		starts = []string{r.Root}
	}
	if top, ok := worktree.Open(r.Root).Top(); ok {
		s.top = top
		if err := s.loadGitIgnored(ctx, starts); err != nil {
			return nil, err
		}
	}
	for _, start := range starts {
		if err := s.start(ctx, start); err != nil {
			return nil, err
		}
	}
	disks := map[string]*dirsource.Disk{}
	var folders []*folder
	// Reading a skill finds those inside it.
	for unread := slices.Collect(maps.Values(s.found)); len(unread) > 0; {
		for _, f := range unread {
			if disks[f.within] == nil {
				disks[f.within] = dirsource.OpenCheckout(ctx, f.within)
			}
		}
		if err := inParallel(ctx, unread, func(f *folder) error {
			dir, _ := paths.Below(f.within, f.dir)
			if r.isManaged(f.dir) { // it is checked as it was installed
				return f.read(disks[f.within].WithIgnored(), dir)
			}
			return f.read(disks[f.within], dir)
		}); err != nil {
			return nil, err
		}
		outer := unread
		folders, unread = append(folders, outer...), nil
		for _, f := range outer {
			for _, dir := range r.nested(f) {
				if s.found[dir] == nil {
					unread = append(unread, s.add(dir, f.within))
				}
			}
		}
	}
	return folders, nil
}

// loadGitIgnored asks git what it ignores.
func (s *search) loadGitIgnored(ctx context.Context, starts []string) error {
	rel, _ := paths.Below(s.top, s.Root)
	if !slices.ContainsFunc(starts, func(start string) bool { return paths.Contains(s.Root, paths.Real(start)) }) {
		return nil
	}
	ignored, err := worktree.Open(s.top).AllIgnored(ctx, rel)
	if err != nil {
		return err
	}
	s.gitIgnored = map[string]bool{}
	for p := range ignored {
		s.gitIgnored[filepath.Join(s.top, filepath.FromSlash(p))] = true
	}
	return nil
}

// skips reports whether file is skipped because git ignores it. The project's
// skills are never skipped, since "vendor": false makes git ignore them.
func (s *search) skips(file string) bool {
	return s.gitIgnored[file] && !paths.Contains(file, s.SkillsDir) && filepath.Dir(file) != s.SkillsDir && !s.inManaged(file)
}

// start begins at a path that the user gave: a skill, a file or folder inside
// one, or a tree to search.
func (s *search) start(ctx context.Context, typed string) error {
	info, err := os.Stat(typed)
	if errors.Is(err, fs.ErrNotExist) {
		return diag.New(diag.SkillNotFound, "there is no %s", s.display(typed))
	} else if err != nil {
		return err
	}
	dir := paths.Real(typed)
	if !info.IsDir() {
		dir = paths.Real(filepath.Dir(typed))
	}
	within := dir
	if paths.Contains(s.top, dir) {
		within = s.top
	} else if top, ok := worktree.Open(dir).Top(); ok {
		within = top
	}

	wholeProject := s.HasManifest && len(s.Paths) == 0
	if info.IsDir() && (wholeProject || !hasDocument(dir)) {
		if found, err := s.walk(ctx, dir, within); err != nil || found || wholeProject {
			return err
		}
	}
	for ; ; dir = filepath.Dir(dir) {
		if hasDocument(dir) {
			if !paths.Contains(within, dir) {
				within = dir
			}
			s.add(dir, within).named = true
			return nil
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return nil
		}
	}
}

func (s *search) add(dir, within string) *folder {
	if s.found[dir] == nil {
		s.found[dir] = &folder{dir: dir, within: within}
	}
	return s.found[dir]
}

func hasDocument(dir string) bool {
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed is no skill
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() && strings.EqualFold(e.Name(), skill.FileName) })
}

// walk adds the outermost skills at or below dir, and reports whether there were any.
func (s *search) walk(ctx context.Context, dir, within string) (found bool, err error) {
	for level := []string{dir}; len(level) > 0; {
		skills, deeper := make([][]string, len(level)), make([][]string, len(level))
		if err := parallel.Each(ctx, parallel.Indexes(len(level)), func(i int) (err error) {
			skills[i], deeper[i], err = s.look(level[i])
			return err
		}); err != nil {
			return false, err
		}
		for _, dir := range slices.Concat(skills...) {
			found = true
			if paths.Contains(within, dir) {
				s.add(dir, within)
			} else {
				s.add(dir, dir) // a link led there
			}
		}
		level = slices.Concat(deeper...)
	}
	return found, nil
}

// look returns dir if it is a skill. Otherwise it returns the skills that dir
// links to, and the subfolders to search next.
func (s *search) look(dir string) (skills, deeper []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range entries {
		if e.IsDir() || !strings.EqualFold(e.Name(), skill.FileName) {
			continue
		}
		read := func() ([]byte, error) { return os.ReadFile(filepath.Join(dir, e.Name())) }
		if marks, err := s.marksSkill(dir, e.Name(), e.Type().IsRegular(), read); err != nil {
			return nil, nil, err
		} else if marks {
			return []string{dir}, nil, nil
		}
	}
	for _, e := range entries {
		child := filepath.Join(dir, e.Name())
		switch {
		case e.Type().IsRegular() || e.Name() == ".git" || e.Name() == ".skillpm" || skill.IsToolArtifact(e.Name()) || s.skips(child) || s.ignores(child) || s.otherProjects[child]:
		case e.IsDir():
			deeper = append(deeper, child)
		case e.Type() == fs.ModeSymlink && !leadsToWorkingCopy(child):
			target := paths.Real(child)
			if info, err := os.Lstat(filepath.Join(target, skill.FileName)); err == nil && info.Mode().IsRegular() && !s.ignores(target) && !s.inOtherProject(target) && !paths.Contains(target, dir) {
				skills = append(skills, target)
			}
		}
	}
	return skills, deeper, nil
}

// leadsToWorkingCopy reports whether link is one that `skillpm dev` made. What
// is behind it is no part of the project.
func leadsToWorkingCopy(link string) bool {
	target, _ := os.Readlink(link)
	return strings.HasSuffix(filepath.ToSlash(filepath.Dir(target)), "/"+fstxn.DevDir)
}

// marksSkill reports whether a file named SKILL.md, in any letter case, makes
// dir a skill. Outside the project's skills folder, two kinds do not: a
// symlink, and a skill.md without frontmatter.
func (p policy) marksSkill(dir, name string, regular bool, read func() ([]byte, error)) (bool, error) {
	if filepath.Dir(dir) == p.SkillsDir || regular && name == skill.FileName {
		return true, nil
	}
	if !regular {
		return false, nil
	}
	data, err := read()
	if err != nil {
		return false, err
	}
	doc, err := skill.Parse(data)
	return err == nil && doc.Name != "" && doc.Description != "", nil
}

// nested returns the skills below f that are checked separately. Inside a named
// or installed skill there are none: a SKILL.md there is an ordinary file, such
// as a test fixture.
func (r *run) nested(f *folder) []string {
	if f.named {
		return nil
	}
	var inner []string
	for _, file := range f.files {
		if path.Base(file.Path) != skill.FileName || file.Path == skill.FileName {
			continue
		}
		dir := filepath.Join(f.dir, filepath.FromSlash(path.Dir(file.Path)))
		if info, err := os.Lstat(filepath.Join(dir, skill.FileName)); err != nil || !info.Mode().IsRegular() || paths.Real(dir) != dir {
			continue
		}
		if !r.isFixture(dir, hasDocument) && !r.ignores(dir) && !r.inOtherProject(dir) {
			inner = append(inner, dir)
		}
	}
	return inner
}

// isFixture reports whether dir lies inside one of the project's skills.
func (p policy) isFixture(dir string, isSkill func(dir string) bool) bool {
	rel, inside := paths.Below(p.SkillsDir, dir)
	outer, _, deeper := strings.Cut(rel, "/")
	return inside && deeper && isSkill(filepath.Join(p.SkillsDir, outer))
}
