package catalog_test

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/skillpm/skillpm/pkg/catalog"
	"github.com/skillpm/skillpm/pkg/tokens"
)

// corpusFile reads other people's data, which is kept beside the repository.
func corpusFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("SKILLPM_TEST_CORPUS"), "../../../shared/corpus"), name))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("no corpus beside the repository")
	}
	return string(must(data, err))
}

// realSkills returns a folder of the corpus's skills whose paths pass keep.
func realSkills(t testing.TB, keep func(file string) bool) fstest.MapFS {
	t.Helper()
	archive := tar.NewReader(must(gzip.NewReader(strings.NewReader(corpusFile(t, "skills.tar.gz")))))
	folder := fstest.MapFS{}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return folder
		}
		if file := path.Clean(must(header, err).Name); path.Base(file) == "SKILL.md" && keep(file) {
			folder[path.Base(path.Dir(file))+"/SKILL.md"] = &fstest.MapFile{Data: must(io.ReadAll(archive))}
		}
	}
}

func TestTenRealSkillsFitSmallBudgets(t *testing.T) {
	var first []string
	for _, row := range strings.Split(corpusFile(t, "expected.tsv"), "\n")[1:11] {
		first = append(first, strings.Fields(row)[0])
	}
	c := open(realSkills(t, func(file string) bool { return slices.Contains(first, file) }))
	for _, tt := range []struct {
		opts catalog.IndexOptions
		most int
	}{
		{catalog.IndexOptions{Brief: true}, 250},
		{catalog.IndexOptions{Brief: true, Budget: 120}, 120},
		{catalog.IndexOptions{Budget: 120}, 120},
		{catalog.IndexOptions{}, 1000},
	} {
		index := must(c.Index(tt.opts))
		t.Logf("%+v: %d tokens", tt.opts, tokens.Count(index))
		if tokens.Count(index) > tt.most {
			t.Errorf("%+v is over %d tokens:\n%s", tt.opts, tt.most, index)
		}
		for _, file := range first {
			wantText(t, index, "- "+path.Base(path.Dir(file)))
		}
	}
}

func TestRealSkillsLoadWithinABudget(t *testing.T) {
	c := open(realSkills(t, func(file string) bool {
		return strings.HasPrefix(file, "obra/") || strings.HasPrefix(file, "getsentry/") || strings.HasPrefix(file, "jnMetaCode/")
	}))
	for _, s := range c.Skills() {
		for _, format := range []catalog.Format{catalog.Markdown, catalog.JSON} {
			wantWithin(t, 700, func(budget int) (string, error) {
				return c.Load(s.Name, catalog.LoadOptions{Format: format, Budget: budget})
			})
		}
	}
}

func BenchmarkOpenAndMatch(b *testing.B) {
	dir := b.TempDir()
	if err := os.CopyFS(dir, realSkills(b, func(string) bool { return true })); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		must(catalog.Open(dir, catalog.Options{})).Match("review a pull request for security problems")
	}
}
