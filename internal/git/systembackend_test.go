package git

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// stubGit puts a shell script first on the PATH as git. $GIT is the real one.
func stubGit(t *testing.T, script string) {
	if runtime.GOOS == "windows" {
		t.Skip("the stub is a shell script")
	}
	dir := t.TempDir()
	t.Setenv("GIT", must(exec.LookPath("git")))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	if err := os.WriteFile(filepath.Join(dir, "git"), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
		t.Fatal(err)
	}
}

func TestGitGetsTheTokenForGitHubAlone(t *testing.T) {
	// The stub asks real git which password it would send to each host.
	stubGit(t, `echo "$@" >>"$LOG"
for arg; do shift; [ "$arg" = ls-remote ] && listed=1; [ "$listed" ] || set -- "$@" "$arg"; done
[ "$listed" ] || exit 0
for url in https://github.com/a/r http://github.com/a/r https://git.example/a/r; do
	echo "url=$url" | "$GIT" "$@" credential fill 2>/dev/null | sed -n "s|^password=|$url gets |p" >>"$LOG"
done`)
	client, log := newClient(t), filepath.Join(t.TempDir(), "log")
	t.Setenv("LOG", log)
	t.Setenv("GH_TOKEN", "secret")
	t.Setenv("GIT_ASKPASS", "")
	backends := client.backends(t.Context(), client.Open("https://github.com/a/r"))
	must(backends[len(backends)-1].refs(t.Context()))
	if got := string(must(os.ReadFile(log))); strings.Count(got, "secret") != 1 || !strings.Contains(got, "https://github.com/a/r gets secret") {
		t.Errorf("arguments and passwords:\n%s", got)
	}
}

func TestIdleIsNotTotal(t *testing.T) {
	stubGit(t, `for i in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15; do echo >&2; sleep 0.1; done; echo done`)
	if out, err := (Command{Idle: time.Second}).Run(t.Context()); string(out) != "done\n" || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestLastWords(t *testing.T) {
	w := stderrTail{heard: func() {}}
	for i := range 100 {
		fmt.Fprintf(&w, "remote: line %d\n", i)
	}
	fmt.Fprint(&w, "12:00:00.000001 pkt-line.c:80     packet:  fetch< 0000\nReceiving objects:  50% (1/2)\rremote: Total 2 (delta 0)\n")
	fmt.Fprintf(&w, "cut https://me:secret%s@host\nfatal: no https://me:secret@host/r", strings.Repeat("x", maxStderrWidth))
	got := Redact(w.String())
	if !strings.HasPrefix(got, "remote: line 94\n") || !strings.HasSuffix(got, "line 99\ncut\nfatal: no https://host/r") {
		t.Errorf("got:\n%s", got)
	}
}
