package dirsource

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/testing/gittest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFolderLimits(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it takes symlinks and a sparse file")
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	for _, f := range append(gittest.Doubling(14, gittest.Text("", "x")), gittest.Text("SKILL.md", "---\nname: a\ndescription: A skill.\n---\n")) {
		file := filepath.Join(dir, f.Path)
		check(t, os.MkdirAll(filepath.Dir(file), 0o777))
		if f.Mode == gittest.Symlink {
			check(t, os.Symlink(string(f.Data), file))
		} else {
			check(t, os.WriteFile(file, f.Data, 0o666))
		}
	}
	check(t, os.Truncate(filepath.Join(dir, "14/leaf"), 100<<20+1))
	for limit, exclude := range map[string][]string{"10,000 files": nil, "100 MiB a file": {"a", "b"}} {
		if err := new(Reader).Read(t.Context(), dir, ".", exclude).Err; diag.CodeOf(err) != diag.Limit || !strings.Contains(err.Error(), limit) {
			t.Errorf("got %v, want the limit of %s", err, limit)
		}
	}
}
