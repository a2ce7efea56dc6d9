package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

const module = "github.com/skillpm/skillpm"

// A bench is what the sections share. All that it writes lies below scratch.
type bench struct {
	options
	scratch   string
	self      string // this program
	skillpm   string
	host      *host
	report    *report
	reference func() (*project, error) // the reference workload, made on first use
	worlds    map[int]*world           // by size
	borrowed  [][]byte                 // the documents of the corpus, once it is read
}

func newBench(o options, out io.Writer) (_ *bench, err error) {
	b := &bench{options: o, skillpm: o.program, report: &report{w: out}, worlds: map[int]*world{}}
	b.reference = sync.OnceValues(b.newReference)
	if b.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if b.scratch, err = os.MkdirTemp("", "skillpm-bench-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			b.close()
		}
	}()
	if b.host, err = newHost(b.path("repos")); err != nil {
		return nil, err
	}
	if b.skillpm == "" {
		if b.skillpm, err = b.build("skillpm"); err != nil {
			return nil, err
		}
	}
	// Without this, search would ask the well-known publishers.
	for _, dir := range []string{"skillpm", "Library/Application Support/skillpm"} {
		err = errors.Join(err, writeFile(b.path("home", dir, "config.json"), []byte(`{"search": {"defaults": false}}`)))
	}
	return b, err
}

func (b *bench) close() {
	for _, w := range b.worlds {
		w.server.stop()
	}
	if b.host != nil {
		b.host.close()
	}
	if b.keep {
		fmt.Fprintln(os.Stderr, "bench: kept", b.scratch)
	} else {
		_ = os.RemoveAll(b.scratch)
	}
}

func (b *bench) path(elem ...string) string {
	return filepath.Join(append([]string{b.scratch}, elem...)...)
}

// build compiles skillpm without cgo, as a release is, and returns its path.
func (b *bench) build(name string, flags ...string) (string, error) {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	cmd := exec.Command("go", append(append([]string{"build", "-o", b.path(name)}, flags...), module)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build skillpm: %w\n%s", err, out)
	}
	return b.path(name), nil
}

// env keeps the user's settings and caches away from the commands measured.
func (b *bench) env() []string {
	home := b.path("home")
	return append(gittest.CleanEnv(),
		"HOME="+home, "USERPROFILE="+home, "APPDATA="+home, "CODEX_HOME="+home, "CLAUDE_CONFIG_DIR="+home,
		"XDG_CONFIG_HOME="+home, "XDG_CACHE_HOME="+home, "XDG_STATE_HOME="+home, "XDG_DATA_HOME="+home,
		"GIT_CEILING_DIRECTORIES="+b.scratch,
		"DO_NOT_TRACK=1", "DISABLE_TELEMETRY=1")
}

// url is where the server has the repository name.
func (b *bench) url(name string) string { return b.host.web.URL + "/" + name + ".git" }

// emptyDir makes dir exist and hold nothing.
func emptyDir(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o777)
}

// copyInto copies files and folders into dir, with their links, modes and times.
func copyInto(dir string, from ...string) error {
	if out, err := exec.Command("cp", slices.Concat([]string{"-RPp"}, from, []string{dir})...).CombinedOutput(); err != nil {
		return fmt.Errorf("cp: %w: %s", err, out)
	}
	return nil
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}
