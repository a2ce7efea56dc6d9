package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
)

// cloneTrial makes shallow clones of the sources, all at once.
func (b *bench) cloneTrial(sources ...string) trial {
	dir := b.path("clones")
	t := trial{name: "git clone --depth 1", prepare: func() error { return emptyDir(dir) }, job: job{Dir: dir, Parallel: true}}
	for i, source := range sources {
		t.job.Commands = append(t.job.Commands, []string{"git", "clone", "--quiet", "--depth", "1", source, fmt.Sprint(i)})
	}
	return t
}

func (p *project) hashCommand() []string { return append([]string{"sha256sum"}, p.files...) }

func (p *project) hashTrial() trial {
	return trial{name: "sha256sum", job: job{Dir: p.dir, Commands: [][]string{p.hashCommand()}}}
}

func (p *project) copyAndHashTrial() trial {
	dir := p.b.path("copy")
	return trial{
		name:    "cp -r, then sha256sum",
		prepare: func() error { return emptyDir(dir) },
		job:     job{Dir: dir, Commands: [][]string{{"cp", "-r", filepath.Join(p.dir, "skills"), "."}, p.hashCommand()}},
	}
}

// npxTrial has `npx skills` restore the project's skills from a lock of its own.
func (p *project) npxTrial() (trial, error) {
	type npxEntry struct {
		Source     string `json:"source"`
		SourceURL  string `json:"sourceUrl"`
		SourceType string `json:"sourceType"`
		SkillPath  string `json:"skillPath"`
	}
	lock := struct {
		Version int                 `json:"version"`
		Skills  map[string]npxEntry `json:"skills"`
	}{1, map[string]npxEntry{}}
	for name, e := range p.locked {
		lock.Skills[name] = npxEntry{e.Source, e.Source, "git", path.Join(e.Path, "SKILL.md")}
	}
	data, err := json.Marshal(lock)
	if err != nil {
		return trial{}, err
	}
	program, err := filepath.Abs(p.b.npx)
	dir := p.b.path("npx")
	return trial{
		name:    "npx skills experimental_install",
		prepare: func() error { return errors.Join(emptyDir(dir), writeFile(filepath.Join(dir, lockFile), data)) },
		job:     job{Dir: dir, Commands: [][]string{{program, "experimental_install"}}},
		check: func(outcome) error {
			installed, err := os.ReadDir(filepath.Join(dir, ".agents", "skills"))
			if err == nil && len(installed) != len(p.locked) {
				err = fmt.Errorf("it installed %d of %d skills", len(installed), len(p.locked))
			}
			return err
		},
	}, err
}
