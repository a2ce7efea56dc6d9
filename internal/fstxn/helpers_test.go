package fstxn_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func skillText(name, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: Does the work of %[1]s. Use when asked.\n---\n%s\n", name, body)
}

// A project is a folder in which to run skillpm.
type project struct {
	t      *testing.T
	dir    string
	source string // has alpha, beta and gamma at 1.0.0 and 2.0.0
	env    []string
}

func newProject(t *testing.T) *project {
	t.Helper()
	repos := t.TempDir()
	repo, err := gittest.Init(filepath.Join(repos, "skills.git"))
	check(t, err)
	version := func(tag string, files ...gittest.File) gittest.Commit {
		for _, name := range []string{"alpha", "beta", "gamma"} {
			files = append(files, gittest.Text(name+"/SKILL.md", skillText(name, tag)))
		}
		return gittest.Commit{Files: append(files, gittest.Text("alpha/same.md", "same\n")), Tags: []string{tag}}
	}
	_, err = repo.Commit(
		version("v1.0.0", gittest.Text("alpha/a", "file\n"), gittest.Text("alpha/b/x", "folder\n")),
		version("v2.0.0", gittest.Text("alpha/a/x", "folder\n"), gittest.Text("alpha/b", "file\n")),
	)
	check(t, err)
	server, err := gittest.NewServer(repos)
	check(t, err)
	t.Cleanup(server.Close)
	env := append(gittest.CleanEnv(), asSkillpm+"=1", "SKILLPM_CACHE_DIR="+t.TempDir(), "GORACE=atexit_sleep_ms=0")
	return &project{t, t.TempDir(), server.URL + "/skills.git", env}
}

// with returns p with one more environment variable.
func (p *project) with(name string, value any) *project {
	q := *p
	q.env = append(slices.Clip(p.env), fmt.Sprint(name, "=", value))
	return &q
}

// clone returns a copy of p's folder, with the same source and cache.
func (p *project) clone(t *testing.T) *project {
	t.Helper()
	q := &project{t, t.TempDir(), p.source, p.env}
	check(t, os.CopyFS(q.dir, os.DirFS(p.dir)))
	// Recovery knows its own files by their times.
	for name := range p.snapshot() {
		if info, err := os.Lstat(p.path(name)); err == nil && info.Mode().IsRegular() {
			check(t, os.Chtimes(q.path(name), time.Time{}, info.ModTime()))
		}
	}
	return q
}

func (p *project) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	check(p.t, err)
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

func (p *project) try(args ...string) (output string, ok bool) {
	out, err := p.command(args...).CombinedOutput()
	return string(out), err == nil
}

func (p *project) run(args ...string) string {
	p.t.Helper()
	out, ok := p.try(args...)
	if !ok {
		p.t.Fatalf("skillpm %s failed:\n%s", strings.Join(args, " "), out)
	}
	return out
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) exists(name string) bool {
	_, err := os.Lstat(p.path(name))
	return err == nil
}

func (p *project) write(name, text string) {
	p.t.Helper()
	check(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o777))
	check(p.t, os.WriteFile(p.path(name), []byte(text), 0o666))
}

// tryAppend reports whether it could append to the file, which it may create.
func (p *project) tryAppend(name, text string) bool {
	f, err := os.OpenFile(p.path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return false
	}
	_, err = f.WriteString(text)
	check(p.t, err)
	check(p.t, f.Close())
	return true
}

// A snapshot has the content of each file, link and folder, by its path.
type snapshot map[string]string

func (p *project) snapshot() snapshot {
	p.t.Helper()
	s, fsys := snapshot{}, os.DirFS(p.dir)
	check(p.t, fs.WalkDir(fsys, ".", func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case e.IsDir():
			s[name] = "a folder"
		case e.Type() == fs.ModeSymlink:
			s[name], err = fs.ReadLink(fsys, name)
		default:
			var data []byte
			data, err = fs.ReadFile(fsys, name)
			s[name] = string(data)
		}
		return err
	}))
	return s
}

// visible leaves out all of .skillpm but the state file.
func (s snapshot) visible() snapshot {
	s = maps.Clone(s)
	maps.DeleteFunc(s, func(name, _ string) bool {
		return strings.HasPrefix(name, ".skillpm") && name != ".skillpm/state.json"
	})
	return s
}

// diff lists the paths at which the two differ.
func (s snapshot) diff(other snapshot) []string {
	names := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(s)), maps.Keys(other)))))
	return slices.DeleteFunc(names, func(name string) bool {
		a, inS := s[name]
		b, inOther := other[name]
		return a == b && inS == inOther
	})
}

// holds reports whether text is in a file that will last, as staged ones do not.
func (s snapshot) holds(text string) bool {
	for name, content := range s {
		if strings.Contains(content, text) && !strings.HasPrefix(name, ".skillpm/staging") {
			return true
		}
	}
	return false
}

func wantText(t *testing.T, output, text string) {
	t.Helper()
	if !strings.Contains(output, text) {
		t.Fatalf("want %q in:\n%s", text, output)
	}
}

func wantSame(t *testing.T, want, got snapshot) {
	t.Helper()
	if diff := want.diff(got); len(diff) > 0 {
		t.Fatalf("these differ: %q", diff)
	}
}
