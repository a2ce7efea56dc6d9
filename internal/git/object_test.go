package git

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

var (
	rawA       = strings.Repeat("\xaa", 20)
	treeText   = "100664 old\x00" + rawA + "100744 a b\x00" + rawA + "40000 dir\x00" + rawA
	commitText = "tree " + idA + "\nparent " + idB + "\ncommitter A <a@b> 86400 +0100\ngpgsig x\n parent y\n\nparent z\n"
)

func TestParseTree(t *testing.T) {
	a := ID(idA)
	want := []Entry{{"old", filemode.Regular, a}, {"a b", filemode.Executable, a}, {"dir", filemode.Dir, a}}
	if got, err := parseTree(a, []byte(treeText)); !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := parseTree(a, []byte(treeText[:len(treeText)-1])); err == nil {
		t.Error("accepted a tree that is cut short")
	}
}

func TestParseCommit(t *testing.T) {
	want := Commit{ID(idA), []ID{ID(idB)}, time.Date(1970, 1, 2, 0, 0, 0, 0, time.UTC), "parent z"}
	if got, err := parseCommit(ID(idA), []byte(commitText)); !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzParseObject(f *testing.F) {
	f.Add([]byte(treeText))
	f.Add([]byte(commitText))
	f.Add([]byte("tree " + idA + "\nparent --x\ncommitter A <a@b> 99999999999999 +0100\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := parseTree(ID(idA), data)
		for _, e := range entries {
			if !e.ID.Valid() || e.Name == "" || e.Mode.IsMalformed() {
				t.Errorf("the tree holds %v", e)
			}
		}
		commit, err := parseCommit(ID(idA), data)
		if err != nil {
			return
		}
		for _, id := range append(commit.Parents, commit.Tree) {
			if !id.Valid() {
				t.Errorf("the commit names %q", id)
			}
		}
		if year := commit.Time.Year(); year < 1 || year > 9999 {
			t.Errorf("the year %d does not fit a pseudo-version", year)
		}
	})
}
