package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillpm/skillpm/internal/testing/gittest"
	"github.com/skillpm/skillpm/internal/testing/sitetest"
	"github.com/skillpm/skillpm/pkg/skill"
)

// A world is a number of skills in three repositories, and the folders that
// commands run in. Each skill has an old version, which the folders have, and a
// new one.
type world struct {
	b      *bench
	name   string
	skills []published
	made   map[place]bool
	serve  func() error // publishes the repositories, once
	server *mcpServer   // nil until a row needs it
}

// The repositories differ in how they release.
const (
	sharedTags = iota // v1.0.0 and v1.1.0; it also has the preset
	ownTags           // NAME-v1.0.0 and NAME-v1.1.0, the new ones on ten commits
	noTags            // a branch; it also has the chain of dependencies
	repoCount
)

// A published skill is one of a world's.
type published struct {
	name  string
	repo  int
	files []gittest.File // of the old version, with SKILL.md last
}

const (
	smallestSize = 30
	chainLength  = 6  // needs-0 requires needs-1, and so on
	projectCount = 10 // in the monorepo
	newText      = "\nThis line is new.\n"

	// The probe is the skill that commands name. It is the same at every size.
	probe     = "tides"
	probeTask = "predict ocean tides for a harbour"
	probeText = "Ask the moon."
	probeFile = "references/ports.md"
)

func probeFiles() []gittest.File {
	head := "---\nname: " + probe + "\ndescription: Predicts ocean tides for a harbour. Use when asked about high or low water.\n---\n\n"
	body := probeText + " See [the ports](" + probeFile + ").\n\n" + string(newGenerator(probe).markdown(32_000))
	return []gittest.File{gittest.Text(probeFile, probeText+"\n"), gittest.Text(skill.FileName, head+body)}
}

func chainLink(i int) published {
	name, requires := fmt.Sprint("needs-", i), ""
	if i+1 < chainLength {
		requires = fmt.Sprintf("metadata:\n  skillpm-requires: needs-%d\n", i+1)
	}
	text := fmt.Sprintf("---\nname: %s\ndescription: Does step %d. Use when asked to.\n%s---\n\nDo the step.\n", name, i, requires)
	return published{name, noTags, []gittest.File{gittest.Text(skill.FileName, text)}}
}

func (s published) document() string { return string(s.files[len(s.files)-1].Data) }

// below returns the skill's files in the folder dir/NAME.
func (s published) below(dir string) []gittest.File {
	files := slices.Clone(s.files)
	for i := range files {
		files[i].Path = path.Join(dir, s.name, files[i].Path)
	}
	return files
}

// world returns the world of that size. The first call makes it.
func (b *bench) world(size int) (*world, error) {
	if w := b.worlds[size]; w != nil {
		return w, nil
	}
	w := &world{b: b, name: fmt.Sprint("size-", size), made: map[place]bool{}}
	w.skills = []published{{probe, sharedTags, probeFiles()}}
	for i := range chainLength {
		w.skills = append(w.skills, chainLink(i))
	}
	documents, err := b.documents(size - len(w.skills))
	if err != nil {
		return nil, err
	}
	for i, data := range documents {
		w.skills = append(w.skills, published{skillName(i), i % repoCount, []gittest.File{{Path: skill.FileName, Data: data}}})
	}
	w.serve = sync.OnceValue(func() error { return errors.Join(w.publish(sharedTags), w.publish(ownTags), w.publish(noTags)) })
	b.worlds[size] = w
	return w, nil
}

func (w *world) repoName(repo int) string { return fmt.Sprintf("%s/repo-%d", w.name, repo) }

func (w *world) url(repo int) string { return w.b.url(w.repoName(repo)) }

func (w *world) urls() []string {
	return []string{w.url(sharedTags), w.url(ownTags), w.url(noTags)}
}

// publish serves the repository with both versions, and under NAME-old as it was
// before the new one.
func (w *world) publish(repo int) error {
	commits := []gittest.Commit{{}, {Overlay: true}}
	for i, s := range w.skills {
		if s.repo != repo {
			continue
		}
		next := &commits[1]
		if repo == ownTags {
			if len(commits) <= 10 {
				commits = append(commits, gittest.Commit{Overlay: true})
			}
			next = &commits[1+i%(len(commits)-1)]
			commits[0].Tags, next.Tags = append(commits[0].Tags, s.name+"-v1.0.0"), append(next.Tags, s.name+"-v1.1.0")
		}
		commits[0].Files = append(commits[0].Files, s.below("skills")...)
		next.Files = append(next.Files, gittest.Text(path.Join("skills", s.name, skill.FileName), s.document()+newText))
	}
	if repo == sharedTags {
		commits[0].Tags, commits[1].Tags = []string{"v1.0.0"}, []string{"v1.1.0"}
		commits[0].Files = append(commits[0].Files, jsonFile("preset.json", skillsFile{w.entries(0, 1)}))
	}
	old, err := w.b.host.git.Repo("old/" + w.repoName(repo))
	if err != nil {
		return err
	}
	if _, err := old.Commit(commits[0]); err != nil {
		return err
	}
	return w.b.publish(w.repoName(repo), commits...)
}

// entries returns the manifest entries of every step-th skill, from first on.
func (w *world) entries(first, step int) workload {
	entries := workload{}
	for i := first; i < len(w.skills); i += step {
		s := w.skills[i]
		e := entry{Source: w.url(s.repo), Path: "skills/" + s.name}
		if s.repo != noTags {
			e.Version = "^1"
		}
		entries[s.name] = e
	}
	return entries
}

func jsonFile[T any](path string, value T) gittest.File {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // the bench's own types all encode
	}
	return gittest.File{Path: path, Data: data}
}

// A place is a folder of a world that commands run in.
type place string

const (
	nowhere   place = "empty"     // an empty folder
	installed place = "installed" // a git repository with every skill installed
	clone     place = "clone"     // the manifest and lock of installed
	unlocked  place = "unlocked"  // its manifest
	monorepo  place = "monorepo"  // ten installed projects, each with a tenth of the skills
	inherits  place = "inherits"  // an installed project that has every skill from the preset
	extends   place = "extends"   // the manifest of inherits
	foreign   place = "foreign"   // every skill, as `npx skills` installs it
	authored  place = "authored"  // every skill, in skills/
	packable  place = "packable"  // the same, with frontmatter that pack accepts
	site      place = "site"      // an empty folder; a site offers every skill
)

func (w *world) path(elem ...string) string {
	return w.b.path(append([]string{w.name}, elem...)...)
}

// dir returns the folder of p. The first call fills it.
func (w *world) dir(p place) (string, error) {
	dir := w.path(string(p))
	if w.made[p] {
		return dir, nil
	}
	if err := emptyDir(dir); err != nil {
		return "", err
	}
	err := w.fill(p, dir)
	w.made[p] = err == nil
	return dir, err
}

func (w *world) fill(p place, dir string) error {
	if p != authored && p != packable {
		if err := w.serve(); err != nil {
			return err
		}
	}
	var files []gittest.File
	switch p {
	case nowhere:
	case installed, unlocked:
		files = append(files, jsonFile(manifestFile, skillsFile{w.entries(0, 1)}))
	case inherits, extends:
		files = append(files, jsonFile(manifestFile, map[string][]string{"extends": {w.url(sharedTags) + "//preset.json@^1"}}))
	case monorepo:
		for i := range projectCount {
			files = append(files, jsonFile(fmt.Sprintf("app-%d/%s", i, manifestFile), skillsFile{w.entries(i, projectCount)}))
		}
	case authored:
		for _, s := range w.skills {
			files = append(files, s.below("skills")...)
		}
	case packable:
		files = append(files, gittest.Text(manifestFile, `{"lint": {"rules": {"leaked-secret": "off"}}}`))
		for _, s := range w.skills {
			_, body, _ := strings.Cut(s.document(), "\n---")
			head := fmt.Sprintf("---\nname: %s\ndescription: Does the work of %[1]s.\n---", s.name)
			files = append(files, gittest.Text(path.Join("skills", s.name, skill.FileName), head+body))
		}
	case foreign:
		files = w.npxFiles()
	case clone:
		from, err := w.dir(installed)
		if err != nil {
			return err
		}
		return copyInto(dir, filepath.Join(from, manifestFile), filepath.Join(from, lockFile))
	case site:
		from, err := w.dir(authored)
		if err != nil {
			return err
		}
		return sitetest.Publish(filepath.Join(from, "skills"), filepath.Join(w.b.host.git.SiteDir(), w.name), "0.2", ".tar.gz")
	}
	for _, f := range files {
		if err := writeFile(filepath.Join(dir, f.Path), f.Data); err != nil {
			return err
		}
	}
	if p == installed || p == inherits || p == monorepo {
		return w.installOld(dir)
	}
	return nil
}

// installOld installs the projects in dir while the repositories seem to have
// only the old versions.
func (w *world) installOld(dir string) error {
	j := w.b.skillpmJob(dir, w.path("cache"), "install", "-r", "--accept")
	j.Commands = append([][]string{{"git", "init", "--quiet", "--template="}}, j.Commands...)
	j.Env = append(j.Env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url."+w.b.host.web.URL+"/old/.insteadOf", "GIT_CONFIG_VALUE_0="+w.b.host.web.URL+"/")
	_, err := w.b.launch(j)
	return err
}

// npxFiles returns the old versions, and the lock that `npx skills` keeps of them.
func (w *world) npxFiles() (files []gittest.File) {
	lock := newNpxLock(w.entries(0, 1))
	for _, s := range w.skills {
		var hashed strings.Builder
		for _, f := range s.files {
			hashed.WriteString(f.Path + string(f.Data))
		}
		lock.Skills[s.name].ComputedHash = fmt.Sprintf("%x", sha256.Sum256([]byte(hashed.String())))
		files = append(files, s.below(".agents/skills")...)
	}
	return append(files, jsonFile(lockFile, lock))
}
