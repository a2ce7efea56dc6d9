package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

const module = "github.com/skillpm/skillpm"

// A bench is what the cases share. All that it writes lies below scratch.
type bench struct {
	options
	scratch   string
	self      string // this program
	skillpm   string
	server    *gittest.Server
	report    *report
	reference func() (*project, error) // the reference workload, made on first use
}

func newBench(o options) (_ *bench, err error) {
	b := &bench{options: o, report: &report{w: os.Stdout}}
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
	if b.server, err = gittest.NewServer(b.path("repos")); err != nil {
		return nil, err
	}
	b.server.Set(gittest.Behaviour{Delay: o.delay})
	if b.skillpm, err = b.build("skillpm"); err != nil {
		return nil, err
	}
	return b, emptyDir(b.path("home"))
}

func (b *bench) close() {
	if b.server != nil {
		b.server.Close()
	}
	_ = os.RemoveAll(b.scratch)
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
		"HOME="+home, "USERPROFILE="+home,
		"XDG_CONFIG_HOME="+home, "XDG_CACHE_HOME="+home, "XDG_STATE_HOME="+home,
		"GIT_CEILING_DIRECTORIES="+b.scratch,
		"DO_NOT_TRACK=1", "DISABLE_TELEMETRY=1")
}

// url is where the server has the repository name.
func (b *bench) url(name string) string { return b.server.URL + "/" + name + ".git" }

// emptyDir makes dir exist and hold nothing.
func emptyDir(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o777)
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}
