package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

const (
	manifestFile = "skills.json"
	lockFile     = "skills-lock.json"
)

// A project is a workload that has been installed once.
type project struct {
	b          *bench
	dir, cache string
	locked     workload // dependencies included
	files      []string // of the skills, relative to dir
	size       int
}

type skillsFile struct {
	Skills workload `json:"skills"`
}

func (b *bench) skillpmJob(dir, cache string, args ...string) job {
	return job{Dir: dir, Env: []string{"SKILLPM_CACHE_DIR=" + cache}, Commands: [][]string{append([]string{b.skillpm}, args...)}}
}

func (b *bench) newProject(name string, w workload) (*project, error) {
	p := &project{b: b, dir: b.path(name, "project"), cache: b.path(name, "cache")}
	manifest, err := json.Marshal(skillsFile{w})
	if err != nil {
		return nil, err
	}
	if err := writeFile(filepath.Join(p.dir, manifestFile), manifest); err != nil {
		return nil, err
	}
	if _, err := b.launch(p.trial("install").job); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(p.dir, lockFile))
	if err != nil {
		return nil, err
	}
	var lock skillsFile
	if err := json.Unmarshal(data, &lock); err != nil {
		return nil, err
	}
	p.locked = lock.Skills
	for name := range p.locked {
		files, err := gittest.ReadDir(filepath.Join(p.dir, "skills", name))
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			p.files, p.size = append(p.files, filepath.Join("skills", name, f.Path)), p.size+len(f.Data)
		}
	}
	slices.Sort(p.files)
	return p, nil
}

// trial runs skillpm in the installed project, with its full cache.
func (p *project) trial(args ...string) trial {
	return trial{name: commandLine(args), job: p.b.skillpmJob(p.dir, p.cache, args...)}
}

// freshTrial runs skillpm with an empty cache, in a folder that holds only the
// named files of the project.
func (p *project) freshTrial(files []string, args ...string) trial {
	dir, cache := p.dir+"-fresh", p.cache+"-fresh"
	prepare := func() error {
		for _, d := range []string{dir, cache} {
			if err := emptyDir(d); err != nil {
				return err
			}
		}
		for _, name := range files {
			data, err := os.ReadFile(filepath.Join(p.dir, name))
			if err != nil {
				return err
			}
			if err := writeFile(filepath.Join(dir, name), data); err != nil {
				return err
			}
		}
		return nil
	}
	return trial{name: commandLine(args), prepare: prepare, job: p.b.skillpmJob(dir, cache, args...)}
}

// coldTrial is what a fresh clone on a new machine does.
func (p *project) coldTrial() trial {
	t := p.freshTrial([]string{manifestFile, lockFile}, "install", "--locked")
	t.check = p.reproduced(t.job.Dir, p.files)
	return t
}

// reproduced returns a check that dir has the project's bytes in the named files.
func (p *project) reproduced(dir string, files []string) func(outcome) error {
	return func(outcome) error {
		for _, name := range files {
			want, err := os.ReadFile(filepath.Join(p.dir, name))
			if err != nil {
				return err
			}
			got, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				return err
			}
			if !slices.Equal(got, want) {
				return fmt.Errorf("%s differs from the first install's", name)
			}
		}
		return nil
	}
}
