package dirsource

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestManyFoldersAreReadAlikeWithFewRunsOfGit(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	const folders = 60
	for i := range folders {
		check(t, os.MkdirAll(filepath.Join(top, fmt.Sprint(i)), 0o777))
		for _, name := range []string{"SKILL.md", "forced.log", "secret.log"} {
			check(t, os.WriteFile(filepath.Join(top, fmt.Sprint(i), name), []byte("text\n"), 0o666))
		}
	}
	check(t, os.WriteFile(filepath.Join(top, ".gitignore"), []byte("*.log\n"), 0o666))
	check(t, exec.Command("git", "-C", top, "init").Run())
	check(t, exec.Command("git", "-C", top, "add", "--force", "*0/forced.log").Run())

	trace := filepath.Join(t.TempDir(), "trace")
	t.Setenv("GIT_TRACE", trace)
	var reader Reader
	for i := range folders {
		want := []string{"SKILL.md"}
		if i%10 == 0 {
			want = append(want, "forced.log")
		}
		if got := reader.Read(t.Context(), top, fmt.Sprint(i), nil); got.Err != nil || !slices.Equal(got.Files.Paths(), want) {
			t.Errorf("folder %d has %q and %v, want %q", i, got.Files.Paths(), got.Err, want)
		}
	}
	log, err := os.ReadFile(trace)
	check(t, err)
	if runs := strings.Count(string(log), "built-in: git"); runs == 0 || runs > 20 {
		t.Errorf("git ran %d times for %d folders", runs, folders)
	}
}
