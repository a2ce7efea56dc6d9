package catalog_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillpm/skillpm/pkg/catalog"
)

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	file := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func writeSkill(t *testing.T, dir, name, description string) {
	t.Helper()
	write(t, dir, name+"/SKILL.md", string(document(description, "").Data))
}

// settle returns c once its files are old enough for their metadata to be trusted.
func settle(t *testing.T, c *catalog.Catalog) *catalog.Catalog {
	t.Helper()
	c.Entries()
	for range 1000 {
		next := c.Refresh()
		if next == c {
			return c
		}
		c = next
		time.Sleep(20 * time.Millisecond)
	}
	t.Fatal("Refresh keeps finding changes")
	return nil
}

func wantMatches(t *testing.T, c *catalog.Catalog, task string, want ...string) {
	t.Helper()
	var got []string
	for _, m := range c.Match(task) {
		got = append(got, m.Name)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q matched %q, want %q", task, got, want)
	}
}

type memoryCache struct {
	data []byte
	puts int
}

func (m *memoryCache) Get(string) []byte         { return m.data }
func (m *memoryCache) Put(_ string, data []byte) { m.data, m.puts = data, m.puts+1 }

func TestRefreshReadsOnlyWhatChanged(t *testing.T) {
	dir := t.TempDir()
	writeSkill(t, dir, "a", "Apples.")
	writeSkill(t, dir, "b", "Pears.")
	write(t, dir, "broken/SKILL.md", "no frontmatter")
	c := settle(t, must(catalog.Open(dir, catalog.Options{})))
	wantMatches(t, c, "pears", "b")

	writeSkill(t, dir, "b", "Plums.")
	writeSkill(t, dir, "c", "Pears.")
	next := c.Refresh()
	wantMatches(t, next, "pears", "c")
	wantMatches(t, c, "pears", "b")
	if must(next.Skill("a")) != must(c.Skill("a")) {
		t.Error("the unchanged skill was read again")
	}

	next = settle(t, next)
	write(t, dir, "a/agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")
	if err := os.RemoveAll(filepath.Join(dir, "c")); err != nil {
		t.Fatal(err)
	}
	wantMatches(t, next.Refresh(), "apples, pears and plums", "b")
}

func TestCacheSeesEveryEdit(t *testing.T) {
	dir, cache := t.TempDir(), &memoryCache{}
	reopen := func(opts catalog.Options) *catalog.Catalog {
		opts.Cache = cache
		return must(catalog.Open(dir, opts))
	}
	write(t, dir, "a/SKILL.md", "---\ndescription: Apples: red ones\n---\n")
	// These edits keep the size, and come faster than most file systems' clocks tick.
	for i := range 40 {
		fruit := []string{"Pears.", "Plums."}[i%2]
		writeSkill(t, dir, "b", fruit)
		wantMatches(t, reopen(catalog.Options{}), fruit, "b")
	}
	wantMatches(t, settle(t, reopen(catalog.Options{})), "apples", "a")

	puts, warm := cache.puts, reopen(catalog.Options{Location: "elsewhere"})
	if m := warm.Match("apples"); len(m) != 1 || m[0].Location != "elsewhere/a/SKILL.md" || len(warm.Problems()) != 1 || cache.puts != puts {
		t.Errorf("a warm cache gave %+v and %v, and was written %d times", m, warm.Problems(), cache.puts-puts)
	}
	whole := cache.data
	for size := range whole {
		cache.data = whole[:size]
		wantMatches(t, reopen(catalog.Options{}), "plums", "b")
	}
	wantMatches(t, reopen(catalog.Options{Disabled: []string{"a"}}), "apples")
	wantMatches(t, reopen(catalog.Options{}), "apples", "a")
}

func TestFirstFolderOwnsAName(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	for _, name := range []string{"both", "off", "broken", "notes", "second"} {
		writeSkill(t, second, name, "Fruit from the second.")
	}
	writeSkill(t, first, "both", "Fruit from the first.")
	writeSkill(t, first, "off", "Fruit from the first.")
	write(t, first, "broken/SKILL.md", "")
	write(t, first, "notes/README.md", "")
	c := must(catalog.OpenAll([]catalog.Folder{{Dir: filepath.Join(first, "missing")},
		{Dir: first, Location: "1", Disabled: []string{"off"}}, {Dir: second, Location: "2"}}, catalog.Options{}))
	for range 2 { // before and after the skills are listed
		for name, want := range map[string]string{"both": "1/both/SKILL.md", "off": "", "broken": "", "notes": "2/notes/SKILL.md"} {
			got := ""
			if s, err := c.Skill(name); err == nil {
				got = s.Location
			}
			if got != want {
				t.Errorf("%s is at %q, want %q", name, got, want)
			}
		}
		if got := names(c); !slices.Equal(got, []string{"both", "notes", "second"}) {
			t.Errorf("got %q", got)
		}
	}
}

type watchedFS struct {
	fs.FS
	opened []string
}

func (w *watchedFS) Open(name string) (fs.File, error) {
	w.opened = append(w.opened, name)
	return w.FS.Open(name)
}

func TestLoadReadsOnlyItsSkill(t *testing.T) {
	folder := &watchedFS{FS: described(map[string]string{"a": "A.", "b": "B."})}
	c := open(folder)
	folder.opened = nil
	wantText(t, must(c.Load("a", catalog.LoadOptions{})), "Instructions of a.")
	long := strings.Repeat("x", 5<<20)
	for opts, name := range map[catalog.LoadOptions]string{{}: long, {Section: long}: "a", {File: long}: "a"} {
		_, err := c.Load(name, opts)
		if _, ok := errors.AsType[*catalog.NotFoundError](err); !ok || !strings.HasSuffix(err.Error(), "has 5242880 bytes, and the limit is 1024") {
			t.Errorf("a long name gave %.100v", err)
		}
	}
	if slices.ContainsFunc(folder.opened, func(name string) bool { return !strings.EqualFold(name[:1], "a") }) {
		t.Errorf("opened %q", folder.opened)
	}
}

func TestOwnRanker(t *testing.T) {
	failure := errors.New("no model")
	ranker := func(task string, skills []*catalog.Skill) ([]catalog.Match, error) {
		if task == "fail" {
			return nil, failure
		}
		matches := []catalog.Match{{Entry: catalog.Entry{Name: "off"}, Score: 9}}
		for i, s := range skills {
			matches = append(matches, catalog.Match{Entry: catalog.Entry{Name: s.Name}, Score: float64(i)})
		}
		return matches, nil
	}
	folder := described(map[string]string{"a": "A.", "b": "B.", "c": "C.", "off": "Off."})
	c := must(catalog.OpenFS(folder, catalog.Options{Disabled: []string{"off"}, Ranker: ranker}))
	if got := must(c.ListMatches("anything", catalog.MatchOptions{})); got != "c\t2.00\tC.\nb\t1.00\tB.\n" {
		t.Errorf("got %q", got)
	}
	wantText(t, must(c.LoadMatches("anything", catalog.MatchOptions{})), "Instructions of c.")
	if _, err := c.LoadMatches("fail", catalog.MatchOptions{}); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

func TestMatchesOnATerminal(t *testing.T) {
	matches := []catalog.Match{
		{Entry: catalog.Entry{Name: "pdf", Description: "Fills in forms and merges documents."}, Score: 12, Doubtful: true},
		{Entry: catalog.Entry{Name: "review", Description: "在合并之前审查代码，并给出修改建议。"}, Score: 1},
	}
	want := "Careful.\npdf     12.00  Fills in forms and…\nreview   1.00  在合并之前…\n"
	if got := must(catalog.FormatMatches(matches, catalog.MatchOptions{Width: 36, Caution: "Careful."})); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}
