package search

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillpm/skillpm/internal/testing/memsource"
	"github.com/skillpm/skillpm/pkg/manifest"
	"github.com/skillpm/skillpm/pkg/skill"
)

var acme = []manifest.Source{{Location: "acme/skills"}}

// newSearcher returns a Searcher, and a function that gives acme one skill about kites.
func newSearcher(t *testing.T) (s *Searcher, publish func(name string)) {
	sources := memsource.Sources{}
	src := sources.At("acme/skills")
	s = &Searcher{
		Dir: t.TempDir(), Sources: sources.Fetcher(t).Sources, Warn: func(err error) { t.Error(err) },
		Identify: func(context.Context, manifest.Location) (manifest.Type, error) { return "", nil },
	}
	return s, func(name string) { src.Publish("", map[string]string{name + "/SKILL.md": document(name)}) }
}

func document(name string) string {
	return "---\nname: " + name + "\ndescription: Fly a kite.\n---\nRun.\nLet go.\n"
}

func wantHit(t *testing.T, s *Searcher, f Freshness, name string) {
	t.Helper()
	if got, err := s.Find(t.Context(), acme, "kite", f); err != nil || len(got.Hits) != 1 || got.Hits[0].Name != name {
		t.Fatalf("got %+v and %v, want %s", got, err, name)
	}
}

func TestRefreshesDaily(t *testing.T) {
	s, publish := newSearcher(t)
	publish("old")
	wantHit(t, s, Daily, "old")
	publish("new")
	age := func(by time.Duration) {
		r := s.loadWithBodies(acme[0])
		if r.Checked = time.Now().Add(-by); s.save(r) != nil {
			t.Fatal("cannot save")
		}
	}
	age(23 * time.Hour)
	wantHit(t, s, Daily, "old")
	age(25 * time.Hour)
	wantHit(t, s, Never, "old")
	wantHit(t, s, Daily, "new")
}

func TestSurvivesDamagedFiles(t *testing.T) {
	s, publish := newSearcher(t)
	publish("alpha")
	wantHit(t, s, Daily, "alpha")
	files, _ := filepath.Glob(filepath.Join(s.Dir, "*"))
	if len(files) != 2 {
		t.Fatalf("the cache has %v, want a record and an index", files)
	}
	for _, file := range files {
		data, _ := os.ReadFile(file)
		for n := 0; n < len(data); n += 23 {
			flipped := slices.Clone(data)
			flipped[n] ^= 0x41
			for _, damaged := range [][]byte{data[:n], flipped} {
				if err := os.WriteFile(file, damaged, 0o600); err != nil {
					t.Fatal(err)
				}
				wantHit(t, s, Daily, "alpha")
			}
		}
	}
}

func TestCachedFindsACopyWithOtherLineEnds(t *testing.T) {
	s, publish := newSearcher(t)
	publish("alpha")
	wantHit(t, s, Daily, "alpha")
	doc, _ := skill.Parse([]byte(strings.ReplaceAll(document("alpha"), "\n", "\r\n")))
	if got := s.Cached(acme).WithDocument(doc); len(got) != 1 || got[0].Path != "alpha" || got[0].Commit == "" {
		t.Errorf("got %+v, want alpha with its commit", got)
	}
	if got := s.Cached(nil).WithDocument(doc); got != nil {
		t.Errorf("got %+v from a source that is not in the list", got)
	}
}

func TestGitHubQuery(t *testing.T) {
	s, _ := newSearcher(t)
	var sent string
	_, err := s.FindOnGitHub(t.Context(), func(_ context.Context, path string, query url.Values, read func(*http.Response) error) error {
		sent = path + " " + query.Get("q")
		return read(&http.Response{Body: io.NopCloser(strings.NewReader("{}"))})
	}, "kite & 风筝")
	if want := "/search/code filename:SKILL.md kite & 风筝"; err != nil || sent != want {
		t.Errorf("sent %q with %v, want %q", sent, err, want)
	}
}

func TestManualListsEveryPublisher(t *testing.T) {
	manual, err := os.ReadFile("../../docs/search.md")
	for _, p := range Publishers {
		if _, parseErr := manifest.ParseSource(p); err != nil || parseErr != nil || !strings.Contains(string(manual), "`"+p+"`") {
			t.Errorf("%s is no source, or is not in the manual", p)
		}
	}
}
