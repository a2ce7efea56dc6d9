package git

import (
	"testing"

	"github.com/skillpm/skillpm/internal/testing/gittest"
)

func TestAncestryAndFilters(t *testing.T) {
	server := newServer(t)
	upstream := must(server.Repo("a"))
	commit := func(branch, text string) ID {
		return ID(must(upstream.Commit(gittest.Commit{Branch: branch, Files: []gittest.File{gittest.Text("file", text)}})))
	}
	old, side, head := commit("main", "old"), commit("side", "side"), commit("main", "head")

	for name, b := range map[string]gittest.Behaviour{"v2": {}, "no filter": {NoFilter: true}, "v0": {V0: true}} {
		t.Run(name, func(t *testing.T) {
			server.Set(b)
			repo := newClient(t).Open(server.URL + "/a")
			if err := repo.FetchCommits(t.Context(), head); err != nil {
				t.Fatal(err)
			}
			if got := repo.Filters(); got == b.NoFilter {
				t.Errorf("Filters() = %v", got)
			}
			server.Reset()
			for id, want := range map[ID]bool{old: true, side: false, head: true} {
				if got, err := repo.IsAncestor(t.Context(), id, head); got != want || err != nil {
					t.Errorf("IsAncestor(%s) = %v, %v; want %v", id, got, err, want)
				}
			}
			if n := len(server.Traffic().Requests); !b.V0 && n != 2 {
				t.Errorf("two questions took %d requests", n)
			}
		})
	}
}
