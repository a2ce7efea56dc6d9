package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

// An entry is one skill of a manifest or a lock.
type entry struct {
	Source  string `json:"source"`
	Path    string `json:"path,omitempty"`
	Version string `json:"version,omitempty"`
	Tree    string `json:"tree,omitempty"` // in a lock
}

// A workload is the skills to install, by name.
type workload map[string]entry

func (w workload) sources() []string {
	var sources []string
	for _, e := range w {
		sources = append(sources, e.Source)
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

// A shape describes a workload to generate.
type shape struct {
	repos, skills, files int  // the totals that are wanted, spread evenly
	tags                 int  // in each repository
	clutter              bool // the repositories hold more than what is wanted
	asset                int  // the size of one more file in each skill
}

var referenceShape = shape{repos: 5, skills: 30, files: 319, tags: 20, clutter: true}

// generateProject serves new repositories below name, and installs from them.
func (b *bench) generateProject(name string, s shape) (*project, error) {
	w, g := workload{}, newGenerator(name)
	for r := range s.repos {
		repo := fmt.Sprintf("%s/repo-%d", name, r)
		var files []gittest.File
		for i := r; i < s.skills; i += s.repos {
			skill := fmt.Sprint("skill-", i)
			w[skill] = entry{Source: b.url(repo), Path: "skills/" + skill, Version: "^1"}
			files = append(files, g.skill(skill, (s.files+i)/s.skills)...)
			if s.asset > 0 {
				files = append(files, gittest.File{Path: "skills/" + skill + "/assets/video.mp4", Data: g.noise(s.asset)})
			}
		}
		if s.clutter {
			files = append(files, g.clutter()...)
		}
		if err := b.publish(repo, g.history(files, s.tags)...); err != nil {
			return nil, err
		}
	}
	return b.newProject(name, w)
}

// publish serves the commits, packed as a host would keep them.
func (b *bench) publish(name string, commits ...gittest.Commit) error {
	repo, err := b.host.git.Repo(name)
	if err != nil {
		return err
	}
	if _, err := repo.Commit(commits...); err != nil {
		return err
	}
	_, err = repo.Git("gc", "--quiet")
	return err
}

// newReference makes the project that most cases use.
func (b *bench) newReference() (p *project, err error) {
	var w workload
	if len(b.repos) == 0 {
		p, err = b.generateProject("reference", referenceShape)
	} else if w, err = b.borrowAll(); err == nil {
		p, err = b.newProject("reference", w)
	}
	if err == nil {
		b.report.paragraph(fmt.Sprintf("%d skills from %d repositories: %d files, %.1f MB.",
			len(p.locked), len(p.locked.sources()), len(p.files), float64(p.size)/megabyte))
	}
	return p, err
}

// borrowAll serves the repositories that -repo names, without copying or
// changing them, and picks their skills.
func (b *bench) borrowAll() (workload, error) {
	w := workload{}
	for i, flag := range b.repos {
		path, names, _ := strings.Cut(flag, "=")
		name := fmt.Sprint("real/repo-", i)
		if _, err := (&gittest.Repo{}).Git("clone", "--bare", "--shared", "--", path, filepath.Join(b.host.git.Root, name+".git")); err != nil {
			return nil, err
		}
		if err := b.pick(w, b.url(name), strings.FieldsFunc(names, func(r rune) bool { return r == ',' })); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return w, nil
}

// pick adds the named skills of source to w, or else its first few.
func (b *bench) pick(w workload, source string, names []string) error {
	o, err := b.launch(b.skillpmJob(b.scratch, b.path("listing-cache"), "add", source, "--list", "--json"))
	if err != nil {
		return err
	}
	var listing struct{ Skills []struct{ Name, Path string } }
	if err := json.Unmarshal([]byte(o.Stdout), &listing); err != nil {
		return err
	}
	picked := 0
	for _, s := range listing.Skills {
		wanted := slices.Contains(names, s.Name) || len(names) == 0 && picked < referenceShape.skills/referenceShape.repos
		if _, taken := w[s.Name]; wanted && !taken {
			w[s.Name] = entry{Source: source, Path: s.Path}
			picked++
		}
	}
	for _, name := range names {
		if w[name].Source != source {
			return fmt.Errorf("it has no skill %s, or another repository has given one", name)
		}
	}
	return nil
}
