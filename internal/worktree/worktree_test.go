package worktree

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

func TestIgnoredAnswersAlikeForFewPathsAndMany(t *testing.T) {
	top := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	git := func(args ...string) { check(exec.Command("git", append([]string{"-C", top}, args...)...).Run()) }
	git("init")
	for _, name := range []string{".gitignore", "app/forced.log", "app/out/forced"} {
		check(os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o777))
		check(os.WriteFile(filepath.Join(top, name), []byte("*.log\nout\n"), 0o666))
		git("add", "--force", name)
	}
	few := []string{"forced.log", "new.log", "new.md", "out", "out/forced", "out/new"}
	many := slices.Clone(few)
	for i := range manyPaths {
		many = append(many, fmt.Sprint("other", i))
	}
	expect := func(when string) {
		for _, files := range [][]string{few, many} {
			ignored, err := Open(filepath.Join(top, "app")).Ignored(t.Context(), files)
			if got, want := slices.Sorted(maps.Keys(ignored)), []string{"new.log", "out/new"}; err != nil || !slices.Equal(got, want) {
				t.Errorf("%s, of %d paths: got %q and %v, want %q", when, len(files), got, err, want)
			}
		}
	}
	expect("in a whole checkout")
	git("update-index", "--skip-worktree", ".gitignore")
	check(os.Remove(filepath.Join(top, ".gitignore")))
	expect("with the rules only in the index")
}
