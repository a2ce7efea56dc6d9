package gitsource

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/git"
	"github.com/skillpm/skillpm/internal/source"
	"github.com/skillpm/skillpm/internal/testing/gittest"
	"github.com/skillpm/skillpm/pkg/manifest"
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
	repo := New(client, manifest.Location(filepath.ToSlash(upstream.Dir)), "")
	snapshot, err := repo.At(t.Context(), source.ID(commit))
	if err == nil {
		_, err = snapshot.List(t.Context())
	}
	if err != nil {
		return err
	}
	return repo.Fetch(t.Context(), []source.Request{{Revision: source.ID(commit), Path: "."}})[0].Err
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
		"10,000 files":           gittest.Doubling(25, gittest.Text("", "x")),
		"256 MiB":                gittest.Doubling(8, gittest.Text("", strings.Repeat("x", 1<<20))),
		"2,000,000 tree entries": gittest.Doubling(25, link("", strings.Repeat("./", 2000)+"../SKILL.md")),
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
