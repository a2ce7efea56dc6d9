package source

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/testing/gittest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func link(path, target string) gittest.File {
	return gittest.File{Path: path, Mode: gittest.Symlink, Data: []byte(target)}
}

var document = gittest.Text("SKILL.md", "---\nname: a\ndescription: A skill.\n---\n")

// fetch lists, and then fetches, a repository whose root is a skill.
func fetch(t *testing.T, files []gittest.File) error {
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	upstream, err := gittest.Init(t.TempDir())
	check(t, err)
	commit, err := upstream.Commit(gittest.Commit{Files: append(files, document)})
	check(t, err)
	scratch := t.TempDir()
	client := &git.Client{Scratch: func() (string, error) { return scratch, nil }, Progress: gittest.NoProgress{}}
	defer client.Close()
	repo := NewRepo("./upstream", client.Open(upstream.Dir))
	snapshot, err := repo.At(t.Context(), git.ID(commit))
	if err == nil {
		_, err = snapshot.List(t.Context())
	}
	if err != nil {
		return err
	}
	return repo.Fetch(t.Context(), []Want{{Commit: git.ID(commit), Path: "."}})[0].Err
}

// doubling returns folders that each link twice to the next, and a leaf in the last.
func doubling(levels int, leaf gittest.File) []gittest.File {
	leaf.Path = fmt.Sprintf("%02d/leaf", levels)
	files := []gittest.File{leaf}
	for i := range levels {
		next := fmt.Sprintf("../%02d", i+1)
		files = append(files, link(fmt.Sprintf("%02d/a", i), next), link(fmt.Sprintf("%02d/b", i), next))
	}
	return files
}

func copies(n int, text string) []gittest.File {
	var files []gittest.File
	for i := range n {
		files = append(files, gittest.Text(fmt.Sprint(i, "/SKILL.md"), text))
	}
	return files
}

func TestLimits(t *testing.T) {
	for limit, files := range map[string][]gittest.File{
		"10,000 files":           doubling(25, gittest.Text("", "x")),
		"256 MiB":                doubling(8, gittest.Text("", strings.Repeat("x", 1<<20))),
		"2,000,000 tree entries": doubling(25, link("", strings.Repeat("./", 2000)+"../SKILL.md")),
		"16 MiB":                 copies(300, "---\ndescription: "+strings.Repeat("x", 60_000)+"\n---\n"),
		"256 folders deep":       {gittest.Text(strings.Repeat("d/", 257)+"file", "x")},
		"1,024 bytes":            {gittest.Text(strings.Repeat(strings.Repeat("d", 250)+"/", 5)+"SKILL.md", "x")},
	} {
		if err := fetch(t, files); diag.CodeOf(err) != diag.Limit || !strings.Contains(err.Error(), limit) {
			t.Errorf("got %v, want the limit of %s", err, limit)
		}
	}
	if err := fetch(t, []gittest.File{gittest.Text(strings.Repeat("d/", 32)+"file", "x")}); err != nil {
		t.Errorf("32 folders deep: %v", err)
	}
}

func TestFolderLimits(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it takes symlinks and a sparse file")
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	for _, f := range append(doubling(14, gittest.Text("", "x")), document) {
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
		if _, err := (Folder{Dir: dir}).Files(t.Context(), ".", exclude); diag.CodeOf(err) != diag.Limit || !strings.Contains(err.Error(), limit) {
			t.Errorf("got %v, want the limit of %s", err, limit)
		}
	}
}
