package catalog_test

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"encoding/json"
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

func superpowers(t testing.TB) *catalog.Catalog {
	return open(realSkills(t, func(file string) bool { return strings.HasPrefix(file, "obra/") }))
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

type matchSet struct {
	Skills  map[string]string
	Queries []struct{ Query, Skill string }
}

func readMatchSet(t testing.TB, name string) (matchSet, *catalog.Catalog) {
	var set matchSet
	if err := json.Unmarshal([]byte(corpusFile(t, "match/"+name)), &set); err != nil {
		t.Fatal(err)
	}
	return set, open(described(set.Skills))
}

// The ranker's settings were chosen on the even-numbered queries alone.
func TestMatchQuality(t *testing.T) {
	for _, tt := range []struct {
		file       string
		top1, top5 float64
	}{{"en.json", 0.43, 0.63}, {"zh.json", 69.0 / 76, 69.0 / 76}} {
		t.Run(tt.file, func(t *testing.T) {
			set, c := readMatchSet(t, tt.file)
			var top1, top5, silent [2]float64
			for i, q := range set.Queries {
				matches := c.Match(q.Query)
				switch rank := slices.IndexFunc(matches, func(m catalog.Match) bool { return m.Name == q.Skill }); {
				case len(matches) == 0:
					silent[i%2]++
				case rank == 0:
					top1[i%2]++
					fallthrough
				case rank > 0 && rank < 5:
					top5[i%2]++
				}
			}
			n := float64(len(set.Queries))
			t.Logf("of %v queries, as [tuning, held out]: top-1 %v, top-5 %v, no answer %v", n, top1, top5, silent)
			if got1, got5 := (top1[0]+top1[1])/n, (top5[0]+top5[1])/n; got1 < tt.top1 || got5 < tt.top5 {
				t.Errorf("top-1 %.3f and top-5 %.3f, want at least %.3f and %.3f", got1, got5, tt.top1, tt.top5)
			}
		})
	}
}

// Requests about travel, shopping and the like are put to skills for programming.
func TestMostUnrelatedTasksMatchNothing(t *testing.T) {
	set, _ := readMatchSet(t, "en.json")
	c, silent := superpowers(t), 0
	for _, q := range set.Queries {
		if len(c.Match(q.Query)) == 0 {
			silent++
		}
	}
	t.Logf("%d of %d match none of %d skills", silent, len(set.Queries), len(c.Skills()))
	if silent < len(set.Queries)*3/4 {
		t.Error("want at least three quarters")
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
