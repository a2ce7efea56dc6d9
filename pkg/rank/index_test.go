package rank_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/skillpm/skillpm/pkg/rank"
)

var library = []rank.Document{
	{Name: "pdf", Description: "Fills in forms and merges documents.", Body: "Rotate pages with qpdf. Merge documents in order."},
	{Name: "debugging", Description: "Use when a test fails or a program crashes.", Body: "Find the root cause. Read the stack trace."},
	{Name: "nginx", Description: "Writes the configuration of a web server.", Body: "Set up a reverse proxy for each server."},
	{Name: "review", Description: "在合并之前审查代码，并给出修改建议。"},
	{Name: "databases", Description: "Tunes slow database queries.", Body: "Add an index to the database."},
}

func build(t testing.TB, docs []rank.Document) *rank.Index {
	t.Helper()
	x, err := rank.Build(docs)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func TestOpenRefusesAnyDamage(t *testing.T) {
	data := build(t, library).Bytes()
	if x, err := rank.Open(data); err != nil || x.Len() != len(library) || x.Rank("nginx").Hits[0].Doc != 2 {
		t.Fatalf("the intact bytes gave %v", err)
	}
	for i := range data {
		changed := slices.Clone(data)
		changed[i] ^= 0x10
		for _, damaged := range [][]byte{data[:i], changed} {
			if _, err := rank.Open(damaged); !errors.Is(err, rank.ErrStale) {
				t.Fatalf("damage at byte %d gave %v", i, err)
			}
		}
	}
}

func TestUpdateEqualsBuild(t *testing.T) {
	old := build(t, library[:4])
	got, err := old.Update([]int{1, 3}, []rank.Document{library[4], library[0]})
	if want := build(t, []rank.Document{library[1], library[3], library[4], library[0]}); err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Errorf("the updated index differs from a new one, with the error %v", err)
	}
	for _, keep := range [][]int{{-1}, {4}, {1, 1}, {2, 1}} {
		if _, err := old.Update(keep, nil); err == nil {
			t.Errorf("kept %v", keep)
		}
	}
}

func TestManyDocuments(t *testing.T) {
	docs := make([]rank.Document, 70_000)
	docs[69_999] = library[2]
	if hits := build(t, docs).Rank("nginx").Hits; len(hits) != 1 || hits[0].Doc != 69_999 {
		t.Errorf("got %v", hits)
	}
	if _, err := rank.Build(make([]rank.Document, rank.MaxDocuments+1)); err == nil {
		t.Error("built an index that is over the limit")
	}
}

func Example() {
	index, err := rank.Build([]rank.Document{
		{Name: "changelog", Description: "Writes release notes."},
		{Name: "rollback", Description: "Undoes a bad deployment."},
	})
	if err != nil {
		panic(err)
	}
	result := index.Rank("undo this deployment")
	fmt.Println(result.Hits[0].Doc, result.Fits)
	// Output: 1 true
}
